import pickle
import subprocess
import sys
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


def test_joined_docs_keep_their_attributes(nlp):
    def described(docs):
        return [(span.text, span._.atomsense, span._.negated) for doc in docs for span in doc.spans["atomsense"]]

    docs = list(nlp.pipe([*TEXTS, "Blue fever."]))
    assert described([spacy.tokens.Doc.from_docs(docs)]) == described(docs)
    assert [negated for *_, negated in described(docs)] == [True, False, False, False]


@pytest.mark.parametrize("theirs_first", [True, False])
def test_another_components_attribute_stays_its_own(nlp, request, theirs_first):
    request.addfinalizer(lambda: spacy.tokens.Span.remove_extension("confidence"))
    pipeline = spacy.blank("en")
    steps = [
        lambda: pipeline.add_pipe("atomsense", config={"model": MODEL}),
        lambda: spacy.tokens.Span.set_extension("confidence", default="theirs"),
    ]
    for step in reversed(steps) if theirs_first else steps:
        step()
    doc = pipeline(TEXTS[0])
    first, second = doc.spans["atomsense"]
    first._.confidence = "set"
    assert (first._.confidence, second._.confidence, first._.negated) == ("set", "theirs", True)
    assert first._.atomsense["confidence"] == atomsense.load(MODEL).annotate(TEXTS[0])["confidence"][0]


def test_the_attributes_of_a_doc_of_the_last_version_are_read(nlp):
    doc = nlp.make_doc("No gout")
    doc.user_data["atomsense 3 7 C1"] = {"negated": True}
    assert doc.char_span(3, 7, kb_id="C1")._.negated is True
    assert doc[:1]._.negated is None


def test_lists_may_be_given_with_commas(nlp):
    pipeline = spacy.blank("en")
    pipeline.add_pipe("atomsense", config={"model": MODEL, "groups": "diso,ANAT", "sources": "msh,DRUGS"})
    doc = pipeline(TEXTS[0])
    assert [span.text for span in doc.spans["atomsense"]] == ["blue fever"]


def test_a_pickled_pipeline_answers_alike(nlp):
    assert rows(pickle.loads(pickle.dumps(nlp)).pipe(TEXTS)) == rows(nlp.pipe(TEXTS))


def test_a_new_process_reads_a_docbin_without_the_component(nlp, tmp_path):
    spacy.tokens.DocBin(store_user_data=True, docs=[nlp(TEXTS[0])]).to_disk(tmp_path / "docs.spacy")
    code = """import spacy
(doc,) = spacy.tokens.DocBin().from_disk("docs.spacy").get_docs(spacy.blank("en").vocab)
print([(span._.concept, span._.negated) for span in doc.spans["atomsense"]])"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.strip() == "[('BF1', True), ('RS1', False)]"


@pytest.mark.slow
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_several_processes_answer_as_one_does(nlp, start):
    code = f"""import multiprocessing, spacy
multiprocessing.set_start_method({start!r})
nlp = spacy.blank("en")
nlp.add_pipe("atomsense", config={{"model": {MODEL!r}}})
for processes in 1, 2:
    docs = nlp.pipe({TEXTS!a}, n_process=processes, batch_size=1)
    print([span._.atomsense for doc in docs for span in doc.spans["atomsense"]])"""
    one, two = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=90).splitlines()
    assert one == two
    assert one.count("'concept'") == 3
