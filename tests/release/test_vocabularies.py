import csv
import gzip
import shutil
import stat
import tempfile
from datetime import datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invented import conso, sty, write

from atomsense import InputError
from atomsense.formats.obo import read_ontology
from atomsense.formats.terms import read_terms
from atomsense.release.ingest import Filters, ingest
from atomsense.release.opening import opened
from atomsense.release.tables import Release

OBO = r"""format-version: 1.0
date: whenever

[Term]
id: HP:1 ! the root
name: All
[Term]
! a comment among the tags
id: HP:2
name: Blue fever {source="x", oboInOwl:seen=1} ! comment
def: "A fever! It is blue." [no such xref, PMID: 3]
synonym: "the \"blues\" ! indeed" EXACT layperson [] {http://purl.org/dc/terms/contributor="x"}
synonym: "fever" BROAD []
synonym: "no scope" []
exact_synonym: "old\Wstyle" []
made_up: tag

is_a: HP:1 {source="x"} ! All

[Term]
id: NCIT:C3
name: 2-{[a]b}c
is_a: HP:2
relationship: part_of HP:1

[Term]
id: HP:4
name: gone
is_obsolete: true {x="y"}

[Typedef]
id: part_of
name: part of

[Term]
id: HP:2
synonym: "second stanza" EXACT []
"""
FEVER = ["Blue fever", 'the "blues" ! indeed', "old style", "second stanza"]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    Path("a.obo").write_text(OBO)
    rows = [
        conso("C1", "A1", "Azure fever", "HPO", code="HP:2"),
        conso("C2", "A2", "Gout", "MSH", code="D2"),
        conso("C3", "A3", "Tophus", "MSH", code="D2").replace("|PT|", "|PEP|"),
        conso("C4", "A4", "Abc", "NCI", code="C3"),
    ]
    write(Path("umls"), MRCONSO=rows, MRSTY=[sty("C1", "T184"), sty("C2", "T047"), sty("C3", "T047")])
    return tmp_path


def table(name, *rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return name


def release(*sources, predict=None):
    return ingest(list(map(Path, sources)), Path("out"), Filters(), 0, predict)


def rows_of(release, *columns):
    return {name: tuple(rest) for name, *rest in release.atoms().select("name", *columns).collect().rows()}


def test_an_ontology_alone(here):
    found = release("a.obo")
    assert rows_of(found, "concept", "source", "code", "source_concept", "hierarchy", "group") == {
        "All": ("HP:1", "HPO", "HP:1", "HP:1", None, None),
        **dict.fromkeys(FEVER, ("HP:2", "HPO", "HP:2", "HP:2", "Blue fever", None)),
        "2-{[a]b}c": ("NCIT:C3", "NCI", "NCIT:C3", "C3", "Blue fever", None),
    }
    assert found.atoms().filter("preferred").collect()["name"].to_list() == ["All", "Blue fever", "2-{[a]b}c"]
    assert found.definitions().collect().rows() == [("HP:2", "HPO", "A fever! It is blue.")]
    links = set(found.relations().drop("source").collect().rows())
    assert {("HP:2", "PAR", "HP:1"), ("HP:1", "CHD", "HP:2"), ("HP:1", "RO", "NCIT:C3")} < links
    assert found.manifest["dropped"] == {"obsolete": 1, "not an exact synonym": 2}


def test_as_terms_only_exact_synonyms_are_pooled(here):
    pools = dict(pl.concat(read_terms(Path("a.obo"))).select("name", "source_concept").rows())
    assert [name for name, pool in pools.items() if pool == "HP:2"] == FEVER
    assert not pools["fever"]


@settings(max_examples=40)
@given(st.text(st.sampled_from('aW \\"!{}=[]:,é'), min_size=1).map(lambda text: " ".join(text.split())).filter(bool))
def test_any_escaped_name_is_read_back(name):
    escaped = "".join("\\" + letter if letter in '\\"!{}' else letter for letter in name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.obo")
        lines = f'[Term]\nid: X:1\nname: {escaped} {{a="b"}} ! c\n[Term]\nid: X:2\nsynonym: "{escaped}" EXACT []'
        path.write_text(lines, encoding="utf-8")
        assert [term.names for term in read_ontology(path)] == [[name], [name]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x: y\n\n[Term]\nname: a\n", "line 4: a .Term. must start with its id"),
        ("[Term]\nid: X:1\nxref: a b\nis_obsolete: maybe\n", "line 4: this is_obsolete is not valid OBO"),
        ("[Term]\nid: X:1\n", "every term is obsolete or has no name"),
    ],
)
def test_a_fault_in_an_ontology_is_named(here, text, message):
    Path("a.obo").write_text(text)
    with pytest.raises(InputError, match=f"a.obo.*{message}"):
        release("a.obo")


def test_predicted_types_are_marked_and_never_labels(here):
    def predict(terms):
        answers = [("CHEM", "T109") if "style" in name else ("DISO", "T047") for name in terms["name"]]
        return pl.DataFrame(answers, ["predicted_group", "predicted_type"], orient="row")

    typed = table("typed.csv", ["name", "concept", "type"], ["femur", "K1", "T023"])
    found = release("a.obo", typed, predict=predict)
    labels = rows_of(found, "group", "types", "predicted")
    assert labels["old style"] == labels["All"] == ("DISO", ["T047"], True)
    assert found.labelled()["name"].to_list() == ["femur"]
    assert found.labelled_since(ingest(Path("umls"), Path("old"), Filters(), 0))["name"].to_list() == ["femur"]
    # A true type replaces a predicted one, for all of the concept's names.
    mended = release("out", table("mend.csv", ["name", "concept", "group"], ["chill", "HP:2", "Physiology"]))
    assert rows_of(mended, "group", "types", "predicted")["old style"] == ("PHYS", [], False)


@pytest.mark.parametrize("ingested", [False, True])
def test_later_sources_add_to_earlier_ones(here, ingested):
    terms = table(
        "our terms.csv",
        ["Term", "Concept", "Type"],
        ["podagra", "C2", "T023"],
        ["NA", "MESH:D2", ""],
        ["red salt", "007", "T109, T121"],
        ["rouge", "007", "Amino Acid, Peptide, or Protein"],
        ["not a code", "D2", "NA"],
    )
    found = release(release("umls").folder if ingested else "umls", "a.obo", terms)
    rows = rows_of(found, "concept", "group", "predicted", "preferred")
    assert rows["Azure fever"] == ("C1", "DISO", False, True)
    assert rows["Blue fever"] == ("C1", "DISO", False, False)
    assert rows["2-{[a]b}c"][0] == "C4"
    assert rows["podagra"] == rows["NA"] == ("C2", "DISO", False, False)
    assert rows["red salt"] == ("007", "CHEM", False, True)
    assert rows["not a code"] == ("D2", None, True, True)
    assert rows_of(found, "source", "types")["rouge"] == ("OUR_TERMS", ["T109", "T116", "T121"])
    assert ("C4", "PAR", "C1", "NCI") in found.relations().collect().rows()
    assert sorted(found.all_auis().collect().rows()) == sorted(found.atoms().select("aui", "concept").collect().rows())
    before = found.atoms().collect()
    again = release("out", terms, table("same.csv", ["name", "concept", "source"], ["Gout", "C2", "msh"]))
    assert again.atoms().collect().equals(before)
    assert again.manifest["dropped"]["replaced"] == 5


@pytest.mark.parametrize("format", ["format1", "format2"])
def test_an_older_release_can_be_added_to(here, format):
    old = Release(Path(__file__).parents[1] / "stored" / format / "release")
    assert release(old.folder, "a.obo").labelled().equals(old.labelled())


def test_decisions_come_back_and_the_latest_wins(here, capsys):
    header = ["name", "decision", "suggested_concept", "candidate_1", "predicted_group", "predicted_type"]
    first = table(
        "first.csv",
        header,
        ["podagra", "accept", "C2", "", "", ""],
        ["chalk", "candidate 1", "C2", "C3", "", ""],
        ["blues", "HP:2", "", "", "", ""],
        ["big toe", "D2", "", "", "", ""],
        ["zorva", "new", "C2", "", "CHEM", "T121"],
        ["unread", "", "C2", "", "", ""],
    )
    found = release("umls", first, table("second.csv", header, ["podagra.", "C3", "C2", "", "", ""]))
    decided = found.atoms().filter("decided").select("name", "concept", "group", "predicted").collect().rows()
    new = decided.pop(3)
    assert new[1].startswith("REVIEWED:")
    assert new[2:] == ("CHEM", True)
    names = {"chalk": "C3", "blues": "C1", "big toe": "C2", "podagra.": "C3"}
    assert decided == [(name, concept, "DISO", False) for name, concept in names.items()]
    assert release("umls", table("blank.csv", header, ["x", "", "", "", "", ""])).manifest["atoms"] == 4
    assert "blank.csv: has no decisions" in capsys.readouterr().err


REVIEW = ["name", "decision", "suggested_concept"]
FAULTS = {
    "needs a column `concept`": [["name", "id"], ["x", "1"]],
    "has no terms": [["name", "concept"]],
    "row 2 below the header: has no concept": [["name", "concept"], ["x", "1"], ["y", "N/A"]],
    "row 1 below the header: has no name": [["name", "concept"], ["", "1"]],
    "'T999' is no semantic type": [["name", "concept", "type"], ["x", "1", "T047|T999"]],
    "'drug' is none of ACTI": [["name", "concept", "group"], ["x", "1", "drug"]],
    "row 2 .* gives 1 a second group": [["name", "concept", "group"], ["x", "1", "DISO"], ["y", "1", "CHEM"]],
    "no type of 1 is in the group CHEM": [["name", "concept", "group", "type"], ["x", "1", "CHEM", "T047"]],
    "row 2 below the header: 'x' is decided as 'C99'": [REVIEW, ["w", "", ""], ["x", "C99", ""]],
    "row 1 below the header: 'x' is decided as 'REVIEWED:typo'": [REVIEW, ["x", "REVIEWED:typo", ""]],
    "row 1 below the header: 'x' is decided as 'C98'": [REVIEW, ["x", "accept", "C98"]],
    "row 2 below the header: 'x' has different decisions": [REVIEW, ["x", "C1", ""], ["x", "C2", ""]],
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_in_a_table_is_named(here, message):
    with pytest.raises(InputError, match=f"bad.csv.*{message}"):
        release("umls", table("bad.csv", *FAULTS[message]))
    assert not Path("out").exists()


@pytest.mark.parametrize("again", ["pyrexia", "Pyrexia", "PYREXIA.", " pyrexia\u200b"])
@pytest.mark.parametrize("decision", ["C1", "new"])
def test_a_later_decision_wins_however_its_name_is_typed(here, again, decision):
    first = release("umls", table("first.csv", REVIEW, ["pyrexia", "C2", ""], ["REST", "C3", ""], ["rest", "C4", ""]))
    found = release(first.folder, table("second.csv", REVIEW, [again, decision, ""]))
    *others, pyrexia = found.atoms().filter("decided").collect()["concept"]
    assert (others, pyrexia.partition(":")[0]) == (["C3", "C4"], {"new": "REVIEWED"}.get(decision, decision))
    assert found.all_auis().collect().height == 7


def numbered(name, ids, names, source=None):
    Path(name).parent.mkdir(exist_ok=True)
    return table(name, ["name", "concept", "source"], *([*row, source] for row in zip(names, ids, strict=False)))


@pytest.mark.parametrize("ids", [["1", "2"], ["0", "1"], ["001", "002"], ["5001", "5002"], ["C1", "C2"], ["1"]])
@pytest.mark.parametrize("second", ["dx.csv", "ward/labs.csv"])
@pytest.mark.parametrize("ingested", [False, True])
def test_vocabularies_that_each_number_their_concepts_are_not_joined(here, ids, second, ingested):
    labs, dx = numbered("labs.csv", ids, ["sodium", "potassium"]), numbered(second, ids, ["asthma", "gout"])
    with pytest.raises(InputError, match=f"concept {ids[0]} is 'asthma', but in LABS it is 'sodium'"):
        release(labs, ingest(Path(dx), Path("dx"), Filters(), 0).folder if ingested else dx)


@pytest.mark.parametrize(
    ("ids", "added", "source"),
    [
        (["1", "2"], ["LABS:1", "labs:2"], None),
        (["1", "2"], ["1", "2"], "LABS"),
        (["L1", "L2"], ["L1", "X9"], None),
        (["X:1", "X:2"], ["X:1", "X:2"], None),
        (["39972003", "88480006"], ["39972003", "88480006"], None),
    ],
)
def test_names_are_added_to_a_concept_on_purpose(here, ids, added, source):
    found = release(
        numbered("labs.csv", ids, ["sodium", "potassium"]), numbered("more.csv", added, ["Na", "K"], source)
    )
    assert rows_of(found, "concept")["Na"] == (ids[0],)


def test_a_new_version_of_a_numbered_table_adds_to_the_old(here):
    old = numbered("labs.csv", ["1", "2"], ["sodium", "potassium"])
    found = release(old, numbered("new/labs.csv", ["1", "2"], ["sodium", "K"]))
    assert rows_of(found, "concept") == {"sodium": ("1",), "potassium": ("2",), "K": ("2",)}


def test_another_type_for_a_known_concept_is_reported(here, capsys):
    release("umls", table("same.csv", ["name", "concept", "type"], ["podagra", "C2", "T047"]))
    assert "another type" not in capsys.readouterr().err
    release("umls", table("other.csv", ["name", "concept", "type"], ["podagra", "C2", "T184"]))
    assert "C2 stays T047, and is not T184" in capsys.readouterr().err


def test_codes_are_read_as_the_sheet_shows_them(here):
    cells = {
        "250.00": (250, "0.00"),
        "780.60": (780.6, "0.00_);[Red]\\(0.00\\)"),
        "008.5": (8.5, "000.0#"),
        "V08.1": (8.1, '"V"00.0'),
        "0002-3227": (23227, "0000\\-0000"),
        "12345-6": (123456, "0-0"),
        "0.3": (0.1 + 0.2, "General"),
        "1.25": (1.25, "0.0"),
        "2-Sep": (datetime(2024, 9, 2), "d-mmm"),
    }
    book = openpyxl.Workbook()
    book.active.append(["name", "concept"])
    for row, (code, (value, format)) in enumerate(cells.items(), 2):
        book.active.cell(row, 1, code)
        book.active.cell(row, 2, value).number_format = format
    book.save("codes.xlsx")
    assert rows_of(release("codes.xlsx"), "code") == {code: (code,) for code in cells}
    Path("codes.jsonl").write_text('{"name": "fever", "concept": 780.60}\n')
    with pytest.raises(InputError, match="Store them as text"):
        release("codes.jsonl")


OMOP = {
    "CONCEPT": """concept_id|concept_name|domain_id|vocabulary_id|concept_code|invalid_reason
1|"Y set" tubing|Device|SNOMED|007|
2|5" caster|Device|SNOMED|08.10|
3|NA|Device|RxNorm Extension|X3|
4|Gone|Device|SNOMED|9|D""",
    "CONCEPT_SYNONYM": """concept_id|concept_synonym_name|language_concept_id
1|Y tube|4180186
1|tubo en Y|4182511
2|5" caster|4180186
4|Long gone|4180186""",
    "CONCEPT_RELATIONSHIP": """concept_id_1|concept_id_2|relationship_id|invalid_reason
1|2|Is a|
2|1|Subsumes|
1|1|Maps to|
3|1|Maps to|
3|2|Is a|D
1|4|Is a|""",
}


@pytest.mark.parametrize(
    "sources", ["athena", "athena.zip", "athena/CONCEPT.csv", "athena/CONCEPT.csv athena/CONCEPT_SYNONYM.csv"]
)
def test_omop(here, sources):
    Path("athena").mkdir()
    for name, text in OMOP.items():
        Path("athena", f"{name}.csv").write_text(text.replace("|", "\t") + "\n\n")
    shutil.make_archive("athena", "zip", "athena")
    found = release(*sources.split())
    assert rows_of(found, "concept", "source", "code", "preferred") == {
        '"Y set" tubing': ("1", "SNOMED", "007", True),
        "Y tube": ("1", "SNOMED", "007", False),
        '5" caster': ("2", "SNOMED", "08.10", True),
        "NA": ("3", "RXNORM EXTENSION", "X3", True),
    }
    links = set(found.relations().drop("source").collect().rows())
    assert links == {("1", "PAR", "2"), ("2", "CHD", "1"), ("3", "RO", "1"), ("1", "RO", "3")}
    with pytest.raises(InputError, match="seems to number its own concepts"):
        release("athena", numbered("dx.csv", ["1", "2"], ["asthma", "gout"]))


def test_an_extract_of_omop_s_concepts_in_another_format(here):
    extract = table("ours.csv", *(line.upper().split("|") for line in OMOP["CONCEPT"].splitlines()))
    assert rows_of(release(extract), "code") == {'"Y SET" TUBING': ("007",), '5" CASTER': ("08.10",), "NA": ("X3",)}


def test_rxnorm(here):
    def row(rxcui, aui, source, kind, name, suppress="N"):
        return f"{rxcui}|ENG||||||{aui}|{aui}|{rxcui}||{source}|{kind}|{rxcui}|{name}||{suppress}|4096|\n"

    rows = [row(1, 11, "VANDF", "IN", "REDSALT"), row(1, 12, "RXNORM", "TMSY", "redSALT")]
    rows += [row(1, 13, "RXNORM", "IN", "redsalt"), row(2, 14, "RXNORM", "BN", "Gone", "O")]
    links = ["1||CUI|RO|2||CUI|has_tradename|7||RXNORM|||||4096|\n", "|11|AUI|RO||12|AUI|x|8||VANDF||||N||\n"]
    write(Path("rx/rrf"), RXNCONSO=rows, RXNSTY=["1|T121|A1|Pharmacologic Substance||4096|\n"], RXNREL=links)
    write(Path("rx/prescribe/rrf"), RXNCONSO=rows[2:3])
    found = release(shutil.make_archive("rx", "zip", "rx"))
    assert rows_of(found, "concept", "group", "preferred") == {
        **dict.fromkeys(["REDSALT", "redSALT"], ("1", "CHEM", False)),
        "redsalt": ("1", "CHEM", True),
    }
    assert found.relations().collect().rows() == [("1", "RO", "2", "RXNORM")]
    assert rows_of(release("rx/prescribe"), "group", "predicted") == {"redsalt": (None, True)}


def test_medgen(here):
    files = {
        "MGCONSO": "#CUI|TS|STT|ISPREF|AUI|SAUI|SCUI|SDUI|SAB|TTY|CODE|STR|SUPPRESS|\n"
        "CN1|P|PF|Y|AN1||||GTR|PT|AN1|Blue syndrome|N|\nC2|S|PF|Y|A9|||HP:9|HPO|SY|HP:9|Podagra|N|\n",
        "MGSTY": "#CUI|TUI|STN|STY|ATUI|\nCN1|T047|B2|Disease or Syndrome|AT1|\n",
        "MGDEF": "#CUI|DEF|source|SUPPRESS|\nCN1|One line.\nAnother.|GTR|N|\n",
        "MGREL": "#CUI1|AUI1|STYPE1|REL|CUI2|AUI2|RELA|RUI|SAB|SL|SUPPRESS|\nCN1|AN1|AUI|PAR|C2|A9||R1|GTR|GTR|N|\n",
    }
    Path("medgen").mkdir()
    for name, text in files.items():
        Path("medgen", f"{name}.RRF.gz").write_bytes(gzip.compress(text.encode()))
    found = release("umls", "medgen")
    rows = rows_of(found, "concept", "source", "group")
    assert (rows["Blue syndrome"], rows["Podagra"]) == (("CN1", "GTR", "DISO"), ("C2", "HPO", "DISO"))
    assert found.definitions().collect().rows() == [("CN1", "GTR", "One line. Another.")]
    assert found.relations().collect().rows() == [("CN1", "PAR", "C2", "GTR")]
    Path("medgen/MGSTY.RRF.gz").write_bytes(gzip.compress(files["MGSTY"].encode() + b"C2|T047|\n"))
    with pytest.raises(InputError, match=r"MGSTY.RRF, line 3: expected 5 fields"):
        release("medgen")


def test_what_is_opened_is_ingested_once_for_its_content(here, capsys):
    def names():
        return opened(Path("a.obo")).atoms().collect()["name"].to_list(), "atoms in" in capsys.readouterr().err

    first, second = names(), names()
    assert (first[1], second) == (True, (first[0], False))
    assert stat.S_IMODE(Path(".cache/releases").stat().st_mode) == 0o700
    next(Path(".cache").rglob("atoms.parquet")).write_bytes(b"PAR1")
    assert names() == first
    Path("a.obo").write_text(OBO.replace("All", "Any"))
    assert "Any" in names()[0]


@pytest.mark.parametrize("size", [0, 3, 300])
def test_a_truncated_table_is_named(here, size):
    found = release("umls")
    Path("out/atoms.parquet").write_bytes(Path("out/atoms.parquet").read_bytes()[:size])
    with pytest.raises(InputError, match=r"atoms.parquet: is missing or damaged"):
        found.labelled()


def test_from_an_ontology_through_a_review_to_remembered_decisions(here, cli, model_folder):
    def suggested(release, *options):
        return cli("suggest", "red acid", "pale moth", "--release", release, "--model", model_folder, *options).stdout

    suggested("a.obo", "--out", "review.xlsx")
    book = openpyxl.load_workbook("review.xlsx")
    column = [cell.value for cell in book.active[1]].index("decision") + 1
    book.active.cell(2, column).value, book.active.cell(3, column).value = "HP:2", "new"
    book.save("review.xlsx")
    assert "predicted" in cli("ingest", "a.obo", "review.xlsx", "--out", "out", "--model", model_folder).stderr
    answers = list(csv.DictReader(suggested("out").splitlines(), delimiter="\t"))
    assert [answer["suggested_concept"] for answer in answers] == ["HP:2", ""]
    labels = rows_of(Release(Path("out")), "group", "predicted")
    assert (labels["Blue fever"], labels["pale moth"]) == (("DISO", True), ("LIVB", True))
    cli("validate", "out")
    assert "no such model" in cli("ingest", "a.obo", "--out", "b", "--model", "absent", status=1).stderr
    assert "without a type" in cli("ingest", "a.obo", "--out", "b").stderr
