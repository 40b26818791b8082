import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import polars as pl
import pytest

import atomsense

spacy = pytest.importorskip("spacy")

STORED = Path(__file__).parent / "stored/format2"
MODEL = str(STORED / "senses")


@pytest.fixture(scope="module")
def nlp():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    EntryPoint("atomsense", project["entry-points"]["spacy_factories"]["atomsense"], "spacy_factories").load()
    nlp = spacy.blank("en")
    nlp.add_pipe("atomsense", config={"model": MODEL})
    return nlp


TEXTS = ["😀 No blue fever, but red salt in the flask.", "", "Her aunt had rash syndrome.", "Nothing is known."]


def rows(docs):
    return [
        (str(number), span.start_char, span.end_char, span.kb_id_, span.label_, span._.confidence, span._.name)
        for number, doc in enumerate(docs, 1)
        for span in doc.spans["atomsense"]
    ]


def test_spans_are_the_mentions_of_annotate_in_any_batch(nlp):
    mentions = atomsense.load(MODEL).annotate(pl.DataFrame({"text": TEXTS}))
    expected = mentions.select("document", "start", "end", "concept", "group", "confidence", "name").rows()
    assert len(expected) == 3
    assert rows(map(nlp, TEXTS)) == rows(nlp.pipe(TEXTS)) == rows(nlp.pipe(TEXTS, batch_size=3)) == expected


def test_spans_carry_their_flags(nlp):
    spans = [span for doc in nlp.pipe(TEXTS) for span in doc.spans["atomsense"]]
    assert [(span.text, span._.concept, span._.negated, span._.other_person) for span in spans] == [
        ("blue fever", "BF1", True, False),
        ("red salt", "RS1", False, False),
        ("rash syndrome", "RS2", False, True),
    ]


def test_two_mentions_that_share_a_token_keep_their_own_attributes(nlp):
    doc = nlp(spacy.tokens.Doc(nlp.vocab, ["red salt and blue fever"]))
    assert [(span.text, span._.name) for span in doc.spans["atomsense"]] == [
        (doc[0].text, "red salt"),
        (doc[0].text, "blue fever"),
    ]


def test_a_saved_pipeline_filters_and_sets_entities_that_can_be_saved(nlp, tmp_path):
    filtered = spacy.blank("en")
    filtered.add_pipe("atomsense", config={"model": MODEL, "groups": ["DISO"], "set_ents": True})
    filtered.to_disk(tmp_path)
    saved = spacy.tokens.DocBin(store_user_data=True, docs=[spacy.load(tmp_path)(TEXTS[0])]).to_bytes()
    (doc,) = spacy.tokens.DocBin(store_user_data=True).from_bytes(saved).get_docs(nlp.vocab)
    assert [(entity.text, entity.label_, entity._.negated) for entity in doc.ents] == [("blue fever", "DISO", True)]


def test_a_model_of_the_other_kind_is_refused(nlp):
    with pytest.raises(atomsense.InputError, match="holds no"):
        spacy.blank("en").add_pipe("atomsense", config={"model": str(STORED / "groups")})
