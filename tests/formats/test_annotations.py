"""Annotations, read from PubTator and from corrected tables, and written as PubTator."""

import io
import tempfile
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atomsense import InputError
from atomsense.formats.annotations import read_annotations
from atomsense.formats.document import Annotated, Document, Mention
from atomsense.formats.pubtator import write_pubtator
from atomsense.formats.results import write_results

PUBTATOR = (
    "7|t|Blue or red fever.\n7|a|Zorvin helps.\n"
    "7\t0\t17\tBlue or red fever\tDisease\tD1|D2\tBlue fever|red fever\n"
    "7\t19\t25\tZorvin\tChemical\t-1\n7\tCID\tD1\tD2\n\n8|t|Nothing.\n8|a|\n"
)
MENTIONS = ["document", "start", "end", "text", "concept", "group"]


def test_pubtator_with_relations_and_composite_and_missing_ids(tmp_path):
    (tmp_path / "a.txt").write_text(PUBTATOR)
    mentions = Mention(0, 17, ("D1", "D2"), "Disease"), Mention(19, 25, (), "Chemical")
    assert read_annotations(tmp_path / "a.txt") == [
        Annotated(Document("7", "Blue or red fever. Zorvin helps.", title=18), mentions),
        Annotated(Document("8", "Nothing.", title=8), ()),
    ]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [("7\t20\t26", "line 4: from 20 to 26 the text says 'orvin '"), ("8\t19\t25", "line 4: is a mention of 8")],
)
def test_a_misplaced_mention_is_named(tmp_path, wrong, message):
    (tmp_path / "a.pubtator").write_text(PUBTATOR.replace("7\t19\t25", wrong))
    with pytest.raises(InputError, match=message):
        read_annotations(tmp_path / "a.pubtator")


def test_pubtator_is_written_with_its_title():
    file, documents = io.BytesIO(), [Document("my note", "Ague. Red\nfever", title=5), Document("2", "Well")]
    mentions = pl.DataFrame({"number": [0], "start": [6], "end": [15], "group": ["DISO"], "concept": ["C1"]})
    write_pubtator([(documents, mentions)], file)
    expected = "my_note|t|Ague.\nmy_note|a|Red fever\nmy_note\t6\t15\tRed fever\tDISO\tC1\n\n2|t|Well\n2|a|\n\n"
    assert file.getvalue().decode() == expected


@given(*[st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]))] * 2)
def test_offsets_survive_pubtator(before, after):
    span = {"start": [len(before)], "end": [len(before) + 4]}
    mentions = pl.DataFrame({"number": [0], **span, "group": ["DISO"], "concept": ["C1"]})
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "a.pubtator").open("wb") as file:
            write_pubtator([([Document("1", f"{before}ague{after}")], mentions)], file)
        (read,) = read_annotations(Path(folder, "a.pubtator"))
    assert [read.document.text[mention.start : mention.end] for mention in read.mentions] == ["ague"]


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes.csv").write_text("id,text\n1,Ague rose. -itis and zorv; zorv.\n2,It rose.\n3,Unread.\n")
    return tmp_path / "notes.csv"


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl"])
def test_a_corrected_table(tmp_path, notes, format):
    rows = [
        ("1", 0, 4, "Ague", "C1", "DISO"),
        ("1", 5, 9, "rose", None, "LIVB"),
        ("1", 11, 16, "-itis", "C2", "DISO"),
        ("1", None, None, "zorv", "C3", None),
        ("2", 3, 7, "rose", None, "LIVB"),
    ]
    write_results([pl.DataFrame(rows, MENTIONS, orient="row")], tmp_path / f"a.{format}", format)
    first, second = read_annotations(tmp_path / f"a.{format}", notes)
    found = [(mention.start, mention.end, *mention.concepts) for mention in first.mentions]
    assert found == [(0, 4, "C1"), (11, 16, "C2"), (21, 25, "C3"), (27, 31, "C3")]
    assert second == Annotated(Document("2", "It rose."), ())


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,1,5,Ague,C1", "row 1 below the header: from 1 to 5 the text says 'gue '"),
        ("1,,,croup,C1", "does not say 'croup'"),
        ("1,x,4,Ague,C1", "'x' is not a whole number"),
        ("9,0,4,Ague,C1", "has no document '9'"),
        ("1,0,4,Ague,", "holds no annotations"),
    ],
)
def test_a_fault_in_a_corrected_table_is_named(tmp_path, notes, row, message):
    (tmp_path / "a.csv").write_text(f"document,start,end,text,concept\n{row}\n")
    with pytest.raises(InputError, match=message):
        read_annotations(tmp_path / "a.csv", notes)
    with pytest.raises(InputError, match="--corpus"):
        read_annotations(tmp_path / "a.csv")
