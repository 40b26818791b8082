import pytest
from hypothesis import given
from hypothesis import strategies as st

from atomsense.formats.documents import Document
from atomsense.lexicon.selection import Selection
from atomsense.opendata.acronyms import acronym_instances
from atomsense.text.reading import Batch

CONCEPTS = {
    "fever": ("T047", "Fever"),
    "blue": ("T047", "Fever, Blue"),
    "fern": ("T002", "bog fern"),
    "pressure": ("T201", "MAP"),
    "chart": ("T170", "Maps"),
    "was": ("T028", "WAS"),
    "sjogren": ("T047", "Sjögren's Disease"),
    "tnf": ("T116", "TNF-alpha"),
    "tumor": ("T191", "tumor (disorder)"),
    "pressure high": ("T047", "Hypertension", "HPO:high pressure"),
    "twin": ("T033", "HPO:hypertension"),
    "morphine": ("T109", "Morphine"),
    "morphines": ("T109", "Morphines"),
    "cold1": ("T047", "cold"),
    "cold2": ("T070", "Cold"),
    "gene": ("T028", "BF"),
    "code": ("T109", "9-MG"),
}


@pytest.fixture(scope="module")
def index(index_of):
    return index_of(CONCEPTS)


def found(index, text, sources=()):
    batch = Batch(["A fever, blue", text, "fever"])
    mentions = [one for one in index.tagger_of(Selection(index.lexicon, sources)).tag(batch).mentions if one.text == 1]
    spans = [slice(*batch.readings[1].edits.in_given(one.start, one.end)) for one in mentions]
    names = index.concepts["concept"]
    return [(text[span], *names.gather(one.term.concepts)) for span, one in zip(spans, mentions, strict=True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Blue fevers and a fever", [("Blue fevers", "blue"), ("fever", "fever")]),
        ("🙂 blue\xa0fever, blue\r\nfever", [("blue\xa0fever", "blue"), ("blue\r\nfever", "blue")]),
        ("It was blue. Fever followed.", [("Fever", "fever")]),
        ("MAP, map, MAPs; Was WAS?", [("MAP", "pressure"), ("map", "chart"), ("MAPs", "pressure"), ("WAS", "was")]),
        ("FEVER", [("FEVER", "fever")]),
        (
            "Sjo\u0308gren diseases, sjogren\u2019s disease",
            [("Sjo\u0308gren diseases", "sjogren"), ("sjogren\u2019s disease", "sjogren")],
        ),
        ("TNF-\u03b1 in tumours", [("TNF-\u03b1", "tnf"), ("tumours", "tumor")]),
        ("hypertension in hypertensive rats", [("hypertension", "pressure high"), ("hypertensive", "pressure high")]),
        ("9 mg of morphine", [("morphine", "morphine")]),
        ("a cold", [("cold", "cold1", "cold2")]),
        ("BF", [("BF", "gene")]),
        ("BFs: blue fever (BF)", [("BFs", "blue"), ("blue fever", "blue"), ("BF", "blue")]),
        ("Blue fever (FV). FV", [("Blue fever", "blue"), ("FV", "fever"), ("FV", "fever")]),
        ("Big foot (BF). BF again.", []),
        ("", []),
    ],
)
def test_mentions(index, text, expected):
    assert found(index, text) == expected


def test_a_source_filter_looks_only_for_that_sources_concepts(index):
    assert found(index, "fever and high pressure", sources=["HPO"]) == [("high pressure", "pressure high")]


filler = st.text(st.sampled_from("qz0 .\n\t\xa0é🙂\u0301-()'"), max_size=9)


@given(st.lists(st.tuples(filler, st.sampled_from(["bog ferns", "MAP", "Tumor"])), max_size=6))
def test_planted_names_are_found_at_their_offsets(index, parts):
    text, expected = "", []
    for noise, name in parts:
        text += f"{noise} "
        expected.append((len(text), len(text) + len(name)))
        text += f"{name} "
    batch = Batch([text])
    assert [
        batch.readings[0].edits.in_given(one.start, one.end) for one in index.tagger.tag(batch).mentions
    ] == expected


def test_the_acronym_benchmark_hides_every_name_and_needs_two_senses(index):
    texts = ["On blue fever (BF). Blue fevers kill."] * 2 + ["A bog fern (BF) and a fever."] * 2
    texts += ["High pressure (HP) hurts."] * 3 + ["A fever (FV).", "Blue fever (FV)."] * 2
    instances = acronym_instances((Document(str(n), text) for n, text in enumerate(texts)), index)
    assert instances.select("term", "text", "start", "end", "gold", "candidates").rows()[::2] == [
        ("BF", "On BF. BF kill.", 3, 5, "blue", ["blue", "fern"]),
        ("BF", "A BF and a fever.", 2, 4, "fern", ["blue", "fern"]),
    ]
    assert len(instances) == 4
