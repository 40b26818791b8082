"""Suggestions as a workbook to review, as SSSOM, and on a terminal."""

import csv
import json

import invented
import openpyxl
import polars as pl
import pytest
from ruamel.yaml import YAML

from atomsense import InputError
from atomsense.formats.results import check_destination, write_results
from atomsense.formats.review import decided, is_review
from atomsense.formats.suggestions import write_suggestions
from atomsense.formats.terminal import table_lines
from atomsense.formats.terms import read_terms


def candidates(*concepts):
    fields = {"confidence": 0.25, "reason": "spelt alike"}
    return [{"concept": id, "name": f"Name of {id}", "code": id[-2:], **fields} for id in concepts]


ANSWERS = pl.DataFrame(
    {
        "label": ["ague", "blue fever of the long and winding kind, not elsewhere classified", "zorvin", "=croup"],
        "name": ["Kim", "Lee", "Kim", "Lee"],
        "Decision": ["mine"] * 4,
        "predicted_group": ["DISO", "DISO", "CHEM", "DISO"],
        "confidence": [0.99, 0.9, 0.8, 0.7],
        "predicted_type": ["T047", "T047", "T109", "T047"],
        "type_confidence": [0.5] * 4,
        "needs_review": [False, True, True, True],
        "evidence": ["the words, the neighbours and the source all agree on this; Disease or Syndrome"] * 4,
        "suggested_concept": ["MESH:D1", "HP:2", None, "C0000004"],
        "suggested_name": ["Malaria", "Blue\tfever", None, "Croup"],
        "suggested_code": ["D1", "HP:2", None, "J05.0"],
        "concept_confidence": [0.99, 0.5, 0.9, 0.2],
        "candidates": [candidates("MESH:D1"), candidates("HP:2", "HP:3"), candidates("MESH:D5"), []],
    }
)


def reviewed(path, decisions):
    path.unlink(missing_ok=True)
    write_suggestions(ANSWERS.iter_slices(3), path, "xlsx", column="label")
    book = openpyxl.load_workbook(path)
    column = [cell.value for cell in book.active[1]].index("decision") + 1
    for row, decision in enumerate(decisions, 2):
        book.active.cell(row, column, decision)
    book.save(path)
    sheet = pl.concat(read_terms(path))
    assert is_review(sheet.columns)
    return decided(sheet, path).select("name", "concept", "type").rows()


def test_the_workbook_is_made_for_review(tmp_path):
    answers = ANSWERS.drop("name", "Decision").rename({"label": "term"})
    write_suggestions(answers.iter_slices(1), tmp_path / "a.xlsx", "xlsx", doubtful_first=True)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    columns = {name: cells for name, *cells in zip(*sheet.values, strict=True)}
    assert list(columns)[:3] == ["term", "decision", "suggested_name"]
    assert columns["concept_confidence"] == [0.2, 0.5, 0.9, 0.99]
    assert columns["candidate_2"] == [None, "HP:3", None, None]
    assert (columns["candidate_1_name"][3], columns["candidate_1_code"][3]) == ("Name of MESH:D1", "D1")
    assert (sheet["A2"].value, sheet["A2"].data_type) == ("=croup", "s")
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", sheet.dimensions)
    assert sheet.column_dimensions["A"].width > 2 * sheet.column_dimensions["B"].width
    (listing,) = sheet.data_validations.dataValidation
    assert (str(listing.sqref), listing.showErrorMessage) == ("B2:B5", False)
    assert {"accept", "candidate 2", "new"} < set(listing.formula1.strip('"').split(","))


def test_decisions_come_back(tmp_path):
    path, names = tmp_path / "a.xlsx", ANSWERS["label"]
    assert reviewed(path, ["Accept ", "candidate 2", "accept", "MESH:D9"]) == [
        ("ague", "MESH:D1", None),
        (names[1], "HP:3", None),
        ("zorvin", None, "T109"),
        ("=croup", "MESH:D9", None),
    ]
    assert reviewed(path, ["new", "skip"]) == [("ague", None, "T047")]
    with pytest.raises(InputError, match="row 1 below the header: the decision is 'candidate 2', but"):
        reviewed(path, ["candidate 2"])


def test_a_workbook_loses_no_characters_or_digits(tmp_path):
    with pytest.raises(InputError, match="Row 2 below the header: its 'note' has 40,000 characters"):
        write_results([pl.DataFrame({"note": ["x", "x" * 40_000]})], tmp_path / "a.xlsx", "xlsx")
    assert not any(tmp_path.iterdir())
    write_results([pl.DataFrame({"id": [7, 12345678901234567]})], tmp_path / "a.xlsx", "xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)[1:] == [(7,), ("12345678901234567",)]


@pytest.mark.parametrize(
    ("sources", "objects"),
    [
        ([], ["MESH:D1", "HP:2", "sssom:NoTermFound", "UMLS:C0000004"]),
        (["msh"], ["MESH:D1", "HP:2", "sssom:NoTermFound", "MESH:J05.0"]),
        (["HPO,ICD10CM"], ["MESH:D1", "HP:2", "sssom:NoTermFound", "UMLS:C0000004"]),
    ],
)
def test_sssom_declares_every_prefix_and_maps_each_term_once(tmp_path, sources, objects):
    path = tmp_path / "a.sssom.tsv"
    write_suggestions([ANSWERS, ANSWERS], path, check_destination(path, None, also=["sssom"]), "label", sources)
    lines = path.read_text().splitlines()
    metadata = YAML(typ="safe").load("\n".join(line[2:] for line in lines if line.startswith("#")))
    rows = list(csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t"))
    assert [row["object_id"] for row in rows] == objects
    assert [row["comment"] for row in rows] == ["", *["needs review"] * 3]
    assert (rows[0]["subject_label"], rows[1]["object_label"], rows[0]["confidence"]) == ("ague", "Blue fever", "0.99")
    ids = [row[slot] for row in rows for slot in ("subject_id", "predicate_id", "object_id", "mapping_justification")]
    assert {id.split(":")[0] for id in ids} == set(metadata["curie_map"])
    assert metadata["curie_map"]["HP"] == "http://purl.obolibrary.org/obo/HP_"
    assert {"mapping_set_id", "license"} < set(metadata)


@pytest.mark.slow
def test_the_sssom_package_validates_it(tmp_path):
    validate_file = pytest.importorskip("sssom.io").validate_file
    write_suggestions([ANSWERS], tmp_path / "a.sssom.tsv", "sssom", "label")
    assert all(not report.results for report in validate_file(str(tmp_path / "a.sssom.tsv")).values())


def test_suggestions_fit_a_terminal_with_no_word_broken(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "100")
    write_suggestions([ANSWERS], None, "table")
    shown = capsys.readouterr().out
    assert max(map(len, shown.splitlines())) <= 100
    assert "HP:3 Name of HP:3 (0.25): spelt alike" in shown
    words = " ".join([*ANSWERS["label"], *ANSWERS["evidence"], "(new) C0000004 J05.0 T109"]).split()
    assert set(words) <= set(shown.split())


def test_a_table_names_the_flags_that_are_set_and_passes_on_no_control_codes():
    flags = {"negated": [True, False], "uncertain": [True, False], "historical": [False, False]}
    lines = list(table_lines(pl.DataFrame({"text": ["ague", "\x1b[2Jcroup"], **flags}), 100))
    assert [line.split() for line in (lines[0], *lines[2:])] == [
        ["text", "flags"],
        ["ague", "negated", "uncertain"],
        ["[2Jcroup"],
    ]


def test_a_reviewed_workbook_decides_the_next_answers(tmp_path, cli, model_folder):
    release, sheet = invented.release(tmp_path / "release", 0), tmp_path / "review.xlsx"
    (tmp_path / "terms.csv").write_text("Trait\nred acidd\n")
    asking = ("suggest", "--input", tmp_path / "terms.csv", "--column", "trait", "--model", model_folder)
    cli(*asking, "--release", release, "--out", sheet)
    book = openpyxl.load_workbook(sheet)
    cells = {header.value: cell for header, cell in zip(*book.active.iter_rows(), strict=True)}
    assert cells["candidate_3"].value not in (None, cells["suggested_concept"].value)
    cells["decision"].value = "candidate 3"
    book.save(sheet)
    cli("ingest", release, sheet, "--out", tmp_path / "decided")
    answer = json.loads(cli(*asking, "--release", tmp_path / "decided", "--format", "jsonl").stdout)
    assert answer["suggested_concept"] == cells["candidate_3"].value
