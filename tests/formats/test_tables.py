import csv
import tempfile
from pathlib import Path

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
        ("a.csv", b"name\nx\nFever, Blue\n", "line 3: 2 fields under 1 headers"),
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
