"""Tables of notes, folders, and what Python callers give."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atomsense import InputError
from atomsense.cli.inputs import refuse_file_names
from atomsense.formats.documents import read_documents
from atomsense.formats.frames import as_documents, as_frame
from atomsense.formats.outputs import claimed
from atomsense.formats.results import write_results

LONG_ID = 12345678901234567
NOTES = [("007", "Note\nFever, and cough.\nNo gout, no rash."), (str(LONG_ID), "NA")]


def pairs(documents):
    return [(document.id, document.text) for document in documents]


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_a_table_gives_a_document_for_each_row(tmp_path, format):
    path = tmp_path / f"a.{format}"
    write_results([pl.DataFrame(NOTES, ["Note ID", "Note Text"], orient="row")], path, format)
    assert pairs(read_documents(path)) == NOTES


@given(st.lists(st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"])), min_size=1, max_size=4))
def test_any_note_survives_csv(texts):
    rows = [(f"n{number}", text) for number, text in enumerate(texts)]
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "a.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "text"), *rows])
        assert pairs(read_documents(Path(folder, "a.csv"))) == rows


def test_a_long_note_and_a_named_column(tmp_path):
    (tmp_path / "a.csv").write_text(f"ward,summary\nA,{'ague ' * 40_000}\n")
    assert pairs(read_documents(tmp_path / "a.csv", column="summary")) == [("1", "ague " * 40_000)]
    with pytest.raises(InputError, match=r"no column is called 'text'; found 'ward,summary'.*--column"):
        list(read_documents(tmp_path / "a.csv"))


def test_ids_are_distinct_across_a_folder_and_skipped_files_are_named(tmp_path, capsys):
    files = {
        "a.csv": "id,text\n1,one\n2,two\n",
        "b.csv": "id,text\n2,three\n9,four\n",
        "c.jsonl": '{"text": "five"}\n',
        "d.jsonl": '{"text": "six"}\n',
        "found.csv": "document,start,end,text,concept\n1,0,3,one,C1\n",
        "page.xml": "<html/>",
        "scan.pdf": "%PDF-1.7",
        "wards.csv": "ward,beds\nA,9\n",
        ".hidden.txt": "seven",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert [id for id, _ in pairs(read_documents(tmp_path))] == [
        "1",
        "a.csv:2",
        "b.csv:2",
        "9",
        "c.jsonl:1",
        "d.jsonl:1",
    ]
    said = capsys.readouterr().err
    assert "skipped 4 of 8 files" in said
    assert all(name in said for name in ("found.csv", "page.xml", "scan.pdf", "wards.csv"))
    with claimed(tmp_path / "found.csv", [tmp_path]), pytest.raises(InputError, match="part of it"):
        claimed(tmp_path / "a.csv", [tmp_path]).__enter__()


@pytest.mark.parametrize(("name", "text"), [("a.pdf", "fever"), ("a.txt", "%PDF-1.7 fever"), ("a", "{\\rtf1 fever}")])
def test_what_is_not_plain_text_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="is not plain text"):
        list(read_documents(tmp_path / name))


ROWS = [{"ID": LONG_ID, "Note": "one"}, {"Note": "two"}, {"ID": 2, "Note": None}]


@pytest.mark.parametrize("given", [ROWS, pl.DataFrame(ROWS), as_frame(ROWS, "text")], ids=["dicts", "polars", "pandas"])
def test_a_caller_s_ids_stay_as_given(given):
    assert pairs(as_documents(given)) == [(str(LONG_ID), "one"), ("row 2", "two"), ("2", "")]


def test_a_caller_s_texts_in_every_shape():
    assert pairs(as_documents("one")) == pairs(as_documents({"text": "one"})) == [("1", "one")]
    assert pairs(as_documents(pd.Series(["one", None]))) == [("1", "one"), ("2", "")]
    assert pairs(as_documents(pd.DataFrame({"id": [1, None], "x": ["a", "b"]}), "x")) == [("1", "a"), ("row 2", "b")]
    assert as_documents([]) == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pd.DataFrame({"ward": ["A"], "summary": ["x"]}), "no column is called 'text'; found 'ward', 'summary'"),
        (pl.DataFrame({"summary": []}), "found 'summary'"),
        (["one", b"two"], "row 2: its 'text' is b'two', and not a text"),
        (pd.DataFrame({"id": [LONG_ID, None], "text": ["a", "b"]}), "has lost its last digits"),
    ],
)
def test_a_caller_s_fault_is_named(given, message):
    with pytest.raises(InputError, match=message):
        as_documents(given)


def test_texts_are_taken_without_pandas():
    code = "import sys; from atomsense.formats import frames, suggestions; frames.as_documents([{'text': 'x'}])\n"
    code += "print(*{'pandas', 'openpyxl', 'bs4'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_a_forgotten_input_option_gets_a_hint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("gout").mkdir()
    Path("my notes.dat").touch()
    refuse_file_names(["gout", "E. coli", "mg/dL", "See report.txt", "Fever. " * 1_000, "a.\0"])
    for name in ("absent.TXT", "my notes.dat", "gout/"):
        with pytest.raises(InputError, match="--input"):
            refuse_file_names(["ague", name])
