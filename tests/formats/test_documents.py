import gzip
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atomsense import InputError
from atomsense.formats.documents import read_documents
from atomsense.formats.wsd import read_msh_wsd, read_nlm_wsd

XML = b"<S><PubmedArticle><MedlineCitation><PMID>9</PMID><Article><ArticleTitle>T.</ArticleTitle></Article>"
XML += b"</MedlineCitation></PubmedArticle></S>"


def read(path, **options):
    return [(document.id, document.text) for document in read_documents(path, **options)]


def test_a_folder_of_every_kind(tmp_path):
    (tmp_path / "a.txt").write_bytes("Sjögren\r\nfever".encode("cp1252"))
    (tmp_path / "b.jsonl").write_text('{"ID": 7, "text": "one"}\n\n{"text": "two"}\n')
    (tmp_path / "c.txt").write_bytes(
        b"1|t|A | B.\r\n1|a|Body.\r\n1\t0\t1\tA\tChemical\t-1\r\n1\tCID\tD1\tD2\r\n\r\n2|t|Alone\r\n"
    )
    (tmp_path / "d.xml.gz").write_bytes(gzip.compress(XML))
    (tmp_path / "._a.txt").write_bytes(b"\0")
    expected = [("a.txt", "Sjögren\r\nfever"), ("7", "one"), ("b.jsonl:3", "two")]
    expected += [("1", "A | B. Body."), ("2", "Alone")]
    assert read(tmp_path) == [*expected, ("9", "T.")]
    assert read(tmp_path / "a.txt", by_line=True) == [("a.txt:1", "Sjögren\r\n"), ("a.txt:2", "fever")]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.xml", XML[:-9], "a.xml: is not complete MEDLINE XML"),
        ("a.xml", b"<html/>", "holds no PubmedArticle"),
        ("a.jsonl", b'{"body": "x"}', "line 1: no column is called 'text'; found 'body'"),
        ("a.pubtator", b"1|t|T\nstray line\n", "line 2: is not a PubTator"),
    ],
)
def test_a_fault_is_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"])), min_size=1, max_size=4), st.booleans())
def test_any_text_survives_json_lines(texts, escaped):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.jsonl")
        path.write_text("".join(json.dumps({"text": text}, ensure_ascii=escaped) + "\n" for text in texts), "utf-8")
        assert [text for _, text in read(path)] == texts


def targets(instances):
    return [(row["text"][row["start"] : row["end"]], row["gold"], row["document"]) for row in instances.to_dicts()]


def test_msh_wsd(tmp_path):
    (tmp_path / "benchmark_mesh.txt").write_text("Blue fever\tC1\tC2\n")
    arff = (
        "@RELATION C1_C2\n@ATTRIBUTE class {M1, M2}\n@DATA\n"
        '1,"Sjögren, p &lt; 0.05: "we" saw <e>blue fevers</e>, twice.",M2\n'
        '2,"No tag on this BLUE FEVER.",M1\n'
        '3,"Nothing here.",M1\n'
    )
    (tmp_path / "Blue fever_pmids_tagged.arff").write_bytes(arff.encode("latin-1"))
    instances = read_msh_wsd(tmp_path)
    assert targets(instances) == [("blue fevers", "C2", "1"), ("BLUE FEVER", "C1", "2")]
    assert instances["text"][0] == 'Sjögren, p < 0.05: "we" saw blue fevers, twice.'


def test_nlm_wsd(tmp_path):
    folder = tmp_path / "Basic_Reviewed_Results/cold"
    folder.mkdir(parents=True)
    (folder / "choices").write_text(
        "M1|Cold <1> (Cold Temperature)|npop, Phenomenon\nM2|Cold <2> (Common Cold)|dsyn, D\n"
    )
    (tmp_path / "mapping.tsv").write_text("cold\tM2\tC2\n")
    sentence = "Cold mice were kept in the cold overnight."
    record = f"{sentence}\ncold|cold|23|30|27|30|the cold|\n"
    record += f"PMID- 9\nTI  - Cold housing.\nAB  - {sentence}\ncold|cold|1|2|3|4|x|"
    records = [f"{n}|9.ab.1|{label}\n{record}" for n, label in enumerate(["M1", "None", "UNDEF"])]
    records.append("4|8.ti.1|M2\nA cold.\ncold|cold|0|5|900|903|A cold|\nPMID- 8")
    (folder / "cold_set").write_text("\n\n".join(records))
    instances = read_nlm_wsd(tmp_path, {"Cold Temperature": "C1"}.get)
    assert targets(instances) == [("cold", "C1", "9"), ("cold", "C2", "8")]
    assert instances.select("text", "start", "candidates").row(0) == (f"Cold housing. {sentence}", 41, ["C1", "C2"])


def test_msh_wsd_mixes_encodings_and_escapes(tmp_path):
    (tmp_path / "benchmark_mesh.txt").write_text("AA\tC1\tC2\t\n")
    rows = ['1,"Ménière: <e>AA</e>",M1'.encode("latin-1"), '2,"β-cell \\"R&micro\\" <e>AA</e> &#945;",M2'.encode()]
    (tmp_path / "AA_pmids_tagged.arff").write_bytes(b"\r\n".join([b"@DATA", *rows, rows[0]]))
    instances = read_msh_wsd(tmp_path)
    assert instances["text"].to_list() == ["Ménière: AA", 'β-cell "R&micro" AA α', "Ménière: AA"]  # noqa: RUF001
    assert targets(instances)[:2] == [("AA", "C1", "1"), ("AA", "C2", "2")]
    assert instances["candidates"][0].to_list() == ["C1", "C2"]


@pytest.mark.parametrize("place", ["", "choices", "Basic_Reviewed_Results"])
def test_nlm_wsd_with_its_choices_apart(tmp_path, place):
    for word, alias, first in (("cold", "cold", 1), ("blood_pressure", "blood pressure", 3)):
        folder = tmp_path / "Basic_Reviewed_Results" / word
        folder.mkdir(parents=True)
        record = f"1|{first}.ti.1|M2\nOn {alias}.\n{word}|{alias}|0|9|3|{2 + len(alias)}|On|\nTI  - On {alias}.\n"
        (folder / f"{word}_set").write_text(record)
        with pytest.raises(InputError, match=f"{word}_set: has no senses. Put NLM's {word}.choices"):
            read_nlm_wsd(tmp_path, {}.get)
        (tmp_path / place).mkdir(exist_ok=True)
        choices = f"M1|A <1> (Named)|x, Y|C000000{first}\nM2|A <2> (Named)|x, Y|C000000{first + 1}\n"
        (tmp_path / place / f"{word}.choices").write_text(choices)
    instances = read_nlm_wsd(tmp_path, {"Named": "C9"}.get)
    assert targets(instances) == [("blood pressure", "C0000004", "3"), ("cold", "C0000002", "1")]
    assert instances["candidates"].to_list() == [["C0000003", "C0000004"], ["C0000001", "C0000002"]]
