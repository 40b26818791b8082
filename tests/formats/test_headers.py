"""Tables whose header, quotes or encoding could be mistaken."""

import re
from zipfile import ZipFile

import openpyxl
import polars as pl
import pytest

from atomsense import InputError
from atomsense.formats.terms import read_terms


def read(path, column=None):
    table = pl.concat(read_terms(path, column))
    return [tuple(table.columns), *table.rows()]


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


TERMS = [("term", "source"), ("croup", "MSH"), ("ague", "HPO")]


@pytest.mark.parametrize(
    "above",
    [
        [["Names"]],
        [["Name", "Spring review"], ["Date", "2025-03-01"], []],
        [["Sent by", "Kim", "on", "Monday"], []],
        [["# exported", "by", "hand"]],
    ],
)
def test_a_title_is_not_the_header(tmp_path, above, capsys):
    (tmp_path / "a.csv").write_text("".join(",".join(row) + "\n" for row in above + TERMS))
    assert read(tmp_path / "a.csv") == read(workbook(tmp_path / "a.xlsx", above + TERMS)) == TERMS
    assert f"line {len(above) + 1} is the header" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [
        ("a.txt", "term, source\ncroup, MSH\nague, HPO\n", TERMS),
        ("a.csv", 'term, source\n"croup", "MSH"\nague, "HPO"\n', TERMS),
        ("a.csv", "term,source\ncroup,MSH\nterm,source\nague,HPO\n", TERMS),
        ("a.csv", "name,kind\nague,term\ncroup,x\n", [("name", "kind"), ("ague", "term"), ("croup", "x")]),
        ("a.csv", "name\nague\nLabor, Term\ncroup\n", [("name",), ("ague",), ("Labor, Term",), ("croup",)]),
        ("a.csv", "#,name\n1,Term\n", [("#", "name"), ("1", "Term")]),
        ("a.csv", "name,x,\nague,1,mine\n", [("name", "x", "column_3"), ("ague", "1", "mine")]),
        ("a.csv", "name,x,x,x_3\na,b,c,d\n", [("name", "x", "x_3_3", "x_3"), ("a", "b", "c", "d")]),
        ("a.csv", 'name,"my\nnote"\nague,"one\ntwo, three"\n', [("name", "my\nnote"), ("ague", "one\ntwo, three")]),
        ("a.tsv", 'name\tx\n"open\t1\nague\t2\n3"\t3\n', [("name", "x"), ('"open', "1"), ("ague", "2"), ('3"', "3")]),
        ("a.tsv", 'name\tx\n"y set" tube\t1\n"a\nb"\t2\n', [("name", "x"), ('"y set" tube', "1"), ("a\nb", "2")]),
        ("a.tsv", 'name\tx\n"open\t1\nague\t2\n', [("name", "x"), ('"open', "1"), ("ague", "2")]),
    ],
)
def test_every_row_and_column_comes_back(tmp_path, name, text, rows):
    (tmp_path / name).write_text(text)
    assert read(tmp_path / name) == rows


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        (
            "a.csv",
            b"word,role\nague,x\ncroup,term\nflu,x\n",
            "line 3: .* could be the header or a row of data.*--column",
        ),
        ("a.csv", b"ague\ncroup\nLabor, Term\nflu\n", "no column is called 'name'.*--column"),
        ("a.csv", b"Name,Review\nBy,Kim\n\nterm,remark\nague,x\n", "lines 1 and 4: either could be the header"),
        ("a.txt", b"Labor, Term\nFever, Blue\n", "line 1: could be a header or a name"),
        ("a.csv", b'name,x\n"open,1\nague,2\n3",3\n', "line 2: a quote joins 3 lines"),
        ("a.csv", "name\nMénière\nague\n".encode() + b"Bell\x92s\n", "line 4: the file was taken for utf-8"),
        ("a.csv", b"name\nBell\x92s\n" + "Ménière\n".encode(), "line 3: the file mixes UTF-8"),
        ("a.csv", b"name\n\x8d\x81\n", "line 2: the file was taken for windows-1252"),
        ("a.csv", b"Terms\nid;word\n1;ague\n", "line 1 looks like a title. Below it: no column .* found .id., .word."),
        ("a.txt", b"%PDF-1.7\n", "terms are read from"),
    ],
)
def test_doubt_is_refused(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_a_named_column_settles_the_doubt(tmp_path):
    (tmp_path / "a.csv").write_text("word,role\nague,x\ncroup,term\n")
    assert read(tmp_path / "a.csv", "word") == [("word", "role"), ("ague", "x"), ("croup", "term")]


def test_an_assumed_encoding_is_named_once(tmp_path, capsys):
    (tmp_path / "a.csv").write_bytes("name\nMénière\nBehçet\n".encode("cp1252"))
    assert read(tmp_path / "a.csv")[1:] == [("Ménière",), ("Behçet",)]
    assert capsys.readouterr().err.count("Windows-1252 is assumed") == 1


def test_hidden_sheets_are_passed_over_but_hidden_rows_and_bare_columns_are_read(tmp_path):
    book = openpyxl.Workbook()
    old, new = book.active, book.create_sheet("new")
    for sheet, rows in ((old, [["name"], ["stale"]]), (new, [["name"], ["ague"], ["croup", None, "mine"]])):
        for row in rows:
            sheet.append(row)
    old.sheet_state, new.row_dimensions[2].hidden, book.active = "hidden", True, 1
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [("name", "column_2", "column_3"), ("ague", "", ""), ("croup", "", "mine")]


def test_a_formula_counts_only_with_its_stored_value(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["Title"], ["name", "x"], ["ague", 1], ['="cro"&"up"', 2]])
    with pytest.raises(InputError, match="cell A4: holds a formula"):
        read(path)
    with ZipFile(path) as bare, ZipFile(tmp_path / "b.xlsx", "w") as calculated:
        for part in bare.namelist():
            xml = re.sub(
                rb'<c r="A4"[^>]*>(<f>.*?</f>).*?</c>', rb'<c r="A4" t="str">\1<v>croup</v></c>', bare.read(part)
            )
            calculated.writestr(part, xml)
    assert read(tmp_path / "b.xlsx") == [("name", "x"), ("ague", "1"), ("croup", "2")]
