import json

import invented
import polars as pl
import pytest
from bs4 import BeautifulSoup

import atomsense
from atomsense import InputError
from atomsense.senses.methods import Method

WARD, MARSH = "The nurse saw a patient with chill and a cough.", "In the marsh soil a chill has a spore."


def row(text, word="chill", **more):
    return {"text": text, "start": text.index(word), "end": text.index(word) + len(word), **more}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, params):
    folder = tmp_path_factory.mktemp("senses")
    atomsense.train(invented.release(folder / "release", 0), folder / "model", params=params, task="senses")
    return folder / "model"


@pytest.fixture(scope="module")
def senses(folder):
    return atomsense.load(folder)


@pytest.mark.parametrize("method", ["combined", "profiles"])
def test_context_decides_and_the_evidence_names_it(senses, method):
    found = senses.disambiguate([row(WARD), row(MARSH)], method)
    assert found["concept"].tolist() == ["BF1", "BF2"]
    assert (found["confidence"] > 0.9).all()
    assert "'cough'" in found["evidence"][0]
    assert "'spore'" in found["evidence"][1]


def test_a_tie_shows_and_is_stable(senses):
    rows = [row("XX", "XX", candidates=order) for order in (["RS1", "RS2"], ["RS2", "RS1"])]
    found = senses.disambiguate(rows, "pagerank")
    assert found[["concept", "confidence"]].to_numpy().tolist() == [["RS1", 0.5]] * 2
    assert found["evidence"][0].startswith("a tie of 2")


@pytest.mark.parametrize("method", ["combined", "personalised"])
def test_the_graph_places_a_concept_that_the_corpus_never_mentions(senses, method):
    """K200's parent is K40, and K100's is K20."""
    names = dict(senses.index.concepts.select("concept", "name").rows())
    rows = [row(f"XX with {names[parent]}.", "XX", candidates=["K100", "K200"]) for parent in ("K40", "K20")]
    assert senses.disambiguate(rows, method)["concept"].tolist() == ["K200", "K100"]


@pytest.mark.parametrize("method", list(Method))
def test_a_faulty_row_costs_no_other_its_answer(senses, method):
    rows = [
        {"text": "short", "start": 2, "end": 99},
        row(WARD, candidates=["BF1", "NOPE"]),
        row(WARD, candidates=["NOPE"]),
        row(WARD, "nurse"),
        {"start": 0, "end": 1},
        {"text": "chill", "start": 0.5, "end": 5},
        row("A bog fern (BF) grew. " + "So it did. " * 50 + "BF!", "BF!") | {"end": 574},
    ]
    found = senses.disambiguate(rows, method)
    assert found["concept"].fillna("").tolist() == ["", "BF1", "", "", "", "", "BF2"]
    assert found["evidence"].tolist()[:6] == [
        "error: the span 2-99 is empty or outside the text of 5 characters",
        "the only sense; unknown candidate NOPE",
        "error: unknown candidate NOPE",
        "error: the release has no concept called 'nurse'",
        "error: there is no text",
        "error: start is not a whole number",
    ]
    assert senses.disambiguate(rows[:1], method)["concept"].isna().all()
    assert senses.disambiguate([], method).empty


def test_annotate_filters_after_settling_the_sense(senses):
    texts = pl.DataFrame({"id": ["w", "m", "empty"], "text": [f"{WARD} Red salts.", MARSH, None]})
    found = senses.annotate(texts)
    assert found.select(found.columns[:7]).rows() == [
        ("w", 29, 34, "chill", "BF1", "blue fever", "DISO"),
        ("w", 48, 57, "Red salts", "RS1", "red salt", "CHEM"),
        ("m", 20, 25, "chill", "BF2", "bog fern", "LIVB"),
    ]
    assert senses.annotate(texts, groups="diso,CHEM").equals(found.head(2))
    assert senses.annotate(texts, types=["T007"]).equals(found.tail(1))
    assert senses.annotate(texts, sources=["DRUGS"]).is_empty()
    assert senses.annotate("").empty
    with pytest.raises(InputError, match="no group 'FOO'"):
        senses.annotate("x", groups=["foo"])


def test_far_apart_in_a_long_text_one_word_can_have_two_senses(senses):
    text = WARD + " So it was." * 2000 + " " + MARSH
    found = senses.annotate(text)
    assert found["concept"].tolist() == ["BF1", "BF2"]
    assert found["start"][1] == text.rindex("chill")


def test_the_command_line_answers_as_python_does_and_draws(senses, folder, cli, tmp_path):
    rows = [row(WARD, id=7), {"text": "x", "start": 0, "end": 9, "id": 8}]
    lines = "\n".join(map(json.dumps, rows))
    done = cli("disambiguate", "--model", folder, "--format", "jsonl", "--explain", tmp_path / "why", input=lines)
    assert [json.loads(line) for line in done.stdout.splitlines()] == senses.disambiguate(pl.DataFrame(rows)).to_dicts()
    assert "row 2: the span 0-9" in done.stderr
    assert [path.name for path in (tmp_path / "why").iterdir()] == ["row-1.png"]


def test_html_keeps_the_text_as_text(folder, cli, tmp_path):
    text = "<script>alert(1)</script> & blue fever"
    cli("annotate", text, "--model", folder, "--out", tmp_path / "page.html")
    page = BeautifulSoup((tmp_path / "page.html").read_text(), "html.parser")
    assert page.select_one("article p").get_text() == text
    assert [mark.get_text() for mark in page.select("mark.DISO")] == ["blue fever"]


def test_a_model_of_the_other_kind_is_refused(folder, cli):
    assert "holds no semantic-group model" in cli("predict", "x", "--model", folder, status=1).stderr


@pytest.mark.parametrize("text", ["Nothing that is known.", "One blue fever.\n" * 50])
def test_a_poor_corpus_still_gives_a_model(tmp_path, params, text):
    (tmp_path / "corpus.txt").write_text(text)
    release = invented.release(tmp_path / "release", 0)
    senses = atomsense.train(release, tmp_path / "model", params=params, task="senses", corpus=tmp_path / "corpus.txt")
    for method in Method:
        assert senses.disambiguate([row(WARD)], method)["concept"][0] in {"BF1", "BF2"}
