import csv
import tempfile
from pathlib import Path

import invented
import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atomsense import InputError
from atomsense.formats import terms
from atomsense.formats.results import write_results
from atomsense.formats.terms import read_terms

CLEAN = 'name,code\nNA,007\n"Sjögren, primary",1.50\n'
ROWS = [("NA", "007"), ("Sjögren, primary", "1.50")]
SAVED = {
    "clean.csv": CLEAN.encode(),
    "bom.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows.csv": CLEAN.encode("cp1252"),
    "unicode.tsv": "name\tcode\r\nNA\t007\r\nSjögren, primary\t1.50\r\n".encode("utf-16"),
    "titled.CSV": "New terms, 2024;\n\n STR ;code;\nNA;007;\n;;\nSjögren, primary;1.50;\n".encode(),
    "lines.jsonl": '{"name": "NA", "code": "007"}\n\n{"code": "1.50", "name": "Sjögren, primary"}\n'.encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert pl.concat(read_terms(tmp_path / name)).rows() == ROWS


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", b"label\nx\n", "line 1: no column is called 'name'"),
        ("a.csv", b"name,Name\nx,y\n", "line 1: several columns"),
        ("a.csv", b"id,name\n1,x\n2,Fever, Blue\n", "line 3: 3 fields under 2 headers"),
        ("a.csv", b"term,STR\nx,y\n", "several columns could be the name: 'term', 'STR'. Say which with --column"),
        ("a.jsonl", b'{"name": "\\ud800"}', "line 1: .*surrogates"),
        ("a.txt", b"", "found nothing"),
        ("a.txt", b"x\tMSH\n", "line 1: has several columns"),
        ("a.xlsx", b"name\nx\n", "not a readable .xlsx"),
        ("a.obo", b"[Term]\nid: X:1\nsynonym: bare\n", "line 3: this synonym"),
        ("a.obo", b"<html>", "holds no .Term."),
        ("a.rrf", b"C1|T047|\n", "line 1: expected 18 fields"),
        ("a.csv", b'name\nx\n"open\ny\n', "line 3: unexpected end"),
        ("a.jsonl", b'{"name": "x"}\n[1]\n', "line 2: is not a JSON object"),
        ("a.txt", b"\x00\x01\x02", "line 1: the file is not text"),
        ("a.parquet", b"name\nx\n", "not a readable Parquet file"),
    ],
)
def test_a_fault_is_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        list(read_terms(tmp_path / name))


cell = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=8)


@given(st.lists(st.tuples(cell, cell).filter(lambda row: "".join(row).strip()), max_size=7), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(rows, delimiter):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(terms, "CHUNK_ROWS", 3)
        with Path(folder, "a.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows([("name", "note"), *rows])
        assert pl.concat(read_terms(Path(folder, "a.csv"))).rows() == rows


def test_no_cell_runs_as_a_formula(tmp_path):
    table = pl.DataFrame({"=A1": ["=1+1", "@SUM(A1)", "\t+x", "-2.5", "(-)-menthol"]})
    write_results([table], tmp_path / "a.csv", "csv")
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "'=A1",
        "'=1+1",
        "'@SUM(A1)",
        "'\t+x",
        "-2.5",
        "(-)-menthol",
    ]


def test_a_failure_midway_keeps_the_old_file(tmp_path):
    def chunks():
        yield pl.DataFrame({"name": ["x"]})
        raise InputError("late")

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(InputError):
        write_results(chunks(), tmp_path / "a.csv", "csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "old")]


def test_a_list_keeps_commas_quotes_and_names_that_look_like_headers(tmp_path):
    (tmp_path / "a.txt").write_text('Birth, Term\n\n5" caster\nTerm\nNA\n')
    assert pl.concat(read_terms(tmp_path / "a.txt"))["name"].to_list() == ["Birth, Term", '5" caster', "Term", "NA"]
    (tmp_path / "b.csv").write_text("Term\nFever, Blue\n")
    assert pl.concat(read_terms(tmp_path / "b.csv")).rows() == [("Fever, Blue",)]


def test_a_named_column_finds_the_header_and_an_empty_name_keeps_its_row(tmp_path):
    (tmp_path / "a.csv").write_text("Title\nid;Label\n1;x\n2;\n")
    assert pl.concat(read_terms(tmp_path / "a.csv", "label")).rows() == [("1", "x"), ("2", "")]


def test_workbooks_are_read_as_shown_and_written_as_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("terms")
    for row in (["New terms"], [], ["Term", "code"], ["NA", 7], [], ["Sjögren, primary", "1.50"]):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    assert pl.concat(read_terms(tmp_path / "a.xlsx")).rows() == ROWS

    write_results([pl.DataFrame({"name": ["=1+1", "a\x07b"], "p": [0.5, None]})], tmp_path / "b.xlsx", "xlsx")
    written = openpyxl.load_workbook(tmp_path / "b.xlsx").active
    assert list(written.values) == [("name", "p"), ("=1+1", 0.5), ("a b", None)]
    assert written["A2"].data_type == "s"


def test_obo_and_mrconso(tmp_path):
    obo = (
        "format-version: 1.2\n\n[Term]\nid: HP:1\nname: Blue fever ! a comment\n"
        'synonym: "the \\"blues\\"" EXACT [x:1]\n\n[Term]\nid: HP:2\nname: old\nis_obsolete: true\n\n'
        "[Typedef]\nid: part_of\nname: part of\n"
    )
    (tmp_path / "a.obo").write_text(obo)
    assert pl.concat(read_terms(tmp_path / "a.obo")).rows() == [
        ("Blue fever", "HPO", "HP:1"),
        ('the "blues"', "HPO", "HP:1"),
    ]
    (tmp_path / "MRCONSO.RRF").write_text(invented.conso("C1", "A1", "NA", "MSH", "007"))
    assert pl.concat(read_terms(tmp_path / "MRCONSO.RRF")).rows() == [("A1", "C1", "NA", "MSH", "007")]


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_what_is_written_in_chunks_reads_back(tmp_path, format):
    table = pl.DataFrame(ROWS, ["name", "code"], orient="row")
    write_results([table.clear(), *table.iter_slices(1)], tmp_path / f"a.{format}", format)
    assert pl.concat(read_terms(tmp_path / f"a.{format}")).equals(table)
