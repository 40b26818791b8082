"""`suggest` and `annotate` read one lexicon, and a release needs no model to be found in text."""

import random

import invented
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import atomsense
from atomsense.lexicon import caching, index
from atomsense.release.opening import opened
from atomsense.release.tables import Release

MODIFIERS = ["acute", "Renal", "Crohn's", "HER2+", "HER2-", "type II", "type 2", "IL-6", "Sjögren", "TNF-\u03b1", "MAP"]
HEADS = ["fever", "Fevers", "tumour", "anaemia", "factor VIII", "factor X", "palsy, NOS", "ulcer (disorder)", "AIDS"]
TYPINGS = [str, "  {} ".format, "<b>{}</b>".format, lambda name: name.replace(" ", "\xa0")]


def table(path, rows):
    pl.DataFrame(rows, ["concept", "name", "source", "type"], orient="row").write_csv(path, separator="\t")
    return path


@pytest.fixture(scope="module")
def vocabulary(tmp_path_factory):
    """Many of its names belong to several concepts, or differ only in how they are written."""
    rng = random.Random(0)
    names = [*HEADS, *(f"{modifier} {head}" for modifier in MODIFIERS for head in HEADS)]
    rows = [(f"K{rng.randrange(70)}", rng.choice(names), rng.choice(["MSH", "HPO", "OWN"]), "T047") for _ in range(160)]
    return table(tmp_path_factory.mktemp("vocabulary") / "terms.tsv", rows), sorted({row[1] for row in rows})


@settings(max_examples=150)
@given(data=st.data())
def test_a_name_that_suggest_knows_is_found_by_annotate_with_the_same_concept(model, vocabulary, data):
    release, names = vocabulary
    name = data.draw(st.sampled_from(names))
    suggested = model.suggest([name], release)["suggested_concept"].item()
    text = data.draw(st.sampled_from(TYPINGS))(name)
    found = atomsense.annotate(text, release=release, min_confidence=0)
    assert found["concept"].to_list() == [suggested]


def test_a_vocabulary_is_found_in_text_without_any_model(cli, tmp_path):
    terms = table(tmp_path / "terms.tsv", [("K1", "Gout", "OWN", "T047"), ("K2", "Fever, Yellow", "OWN", "T047")])
    lines = cli("annotate", "<p>No <b>gout</b>.</p> Yellow fevers.", "--release", terms).stdout.splitlines()
    found = pl.read_csv("\n".join(lines).encode(), separator="\t").select("start", "text", "concept", "negated")
    assert found.rows() == [(9, "gout", "K1", True), (23, "Yellow fevers", "K2", False)]


def test_names_that_are_added_to_a_large_release_are_all_that_is_read(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(caching, "LARGE_RELEASE", 100)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    source = invented.release(tmp_path / "rrf", 0)
    own = table(tmp_path / "own.tsv", [("OWN1", "whistling chest", "OWN", "T047")])
    caching.lexicon_of(opened(source))
    cli("ingest", source, own, "--out", tmp_path / "joined")

    read, wording = [], index.wording
    monkeypatch.setattr(index, "wording", lambda name: read.append(name) or wording(name))
    caching.lexicon_of(Release(tmp_path / "joined"))
    assert read == ["whistling chest"]
    found = atomsense.annotate("A whistling chest and blue fever.", release=tmp_path / "joined")
    assert found["name"].to_list() == ["whistling chest", "blue fever"]
