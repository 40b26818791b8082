"""Typed names against a user's own small vocabulary."""

from pathlib import Path

import polars as pl
import pytest

import atomsense
from atomsense import InputError
from atomsense.release.ingest import Filters, ingest
from atomsense.runtime.locations import cache

STORED = Path(__file__).parents[1] / "stored" / "format2"
VOCABULARY = """name,concept,source,code
Gout,K1,MSH,D1
Podagra,K1,MSH,D1
Gouty arthritis,K1,HPO,HP:1
Rheumatoid Arthritis,K2,MSH,D2
Rest,K3,MSH,D3
REST,K4,HGNC,HGNC:4
Turkey,K5,MSH,D5
turkey,K6,MSH,D6
Factor VIII,K7,MSH,D7
Factor VII,K8,MSH,D8
Wheezing,K9,HPO,HP:9
Necrosis,K10,MSH,D10
Tissue death,K10,MSH,D10
necrosis,K11,HPO,HP:11
"""


@pytest.fixture(scope="module")
def vocabulary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vocabulary")
    (folder / "own.csv").write_text(VOCABULARY)
    return ingest(folder / "own.csv", folder / "release", Filters(), 0).folder


def suggested(model, release, *names, **options):
    return model.suggest(pl.DataFrame({"name": names}), release, **options)


def test_a_known_name_is_its_concept_however_it_is_typed(model, vocabulary):
    found = suggested(model, vocabulary, "gout", "GOUT", "Gout.", "Gout®", "gout (R)", "Go\u200but")
    assert found.select("suggested_concept", "suggested_code", "needs_review").unique().rows() == [("K1", "D1", False)]


def test_case_counts_only_where_it_tells_known_names_apart(model, vocabulary):
    found = suggested(model, vocabulary, "rest", "Rest", "REST", "Turkey", "turkey")
    assert found["suggested_concept"].to_list() == ["K3", "K3", "K4", "K5", "K6"]
    # Here only the sources' styles differ, so the name stays ambiguous.
    found = suggested(model, vocabulary, "necrosis", "Necrosis", "NECROSIS")
    assert found.select("suggested_concept", "needs_review").unique().rows() == [("K10", True)]
    for name in "Rheumatoid foot", "Factor IX / gout":
        found = suggested(model, vocabulary, name, name.lower(), name.upper(), f"{name}.")
        assert found.select("suggested_concept", "concept_confidence", "candidates").n_unique() == 1


def test_slips_numerals_and_forms_are_understood(model, vocabulary):
    names = "rheumatiod arthritis", "factor 8", "factor 7", "Wheezing, NEC", "zorbitane"
    assert suggested(model, vocabulary, *names)["suggested_concept"].to_list() == ["K2", "K7", "K8", "K9", None]
    # The tiny model has too few examples of alternatives to accept one, but it must find it.
    best = suggested(model, vocabulary, "podagra / gout")["candidates"][0][0]
    assert (best["concept"], best["reason"][:21]) == ("K1", "in part the same name")


def test_sources_limit_the_concepts_and_give_the_code(model, vocabulary):
    names = "podagra", "necrosis", "Rheumatoid Arthritis"
    found = suggested(model, vocabulary, *names, sources=["hpo"])
    assert found.select("suggested_concept", "suggested_code").rows()[:2] == [("K1", "HP:1"), ("K11", "HP:11")]
    assert set(found["candidates"].explode().struct["concept"]) == {"K1", "K9", "K11"}
    found = suggested(model, vocabulary, "gouty arthritis", "wheezing", sources=["MSH", "HPO"])
    assert found["suggested_code"].to_list() == ["D1", "HP:9"]
    for sources in "MSH,HPO", ["msh, hpo"], ["MSH,", "HPO"]:
        assert suggested(model, vocabulary, "gouty arthritis", "wheezing", sources=sources).equals(found)
    assert suggested(model, vocabulary, "gouty arthritis", sources="MSH")["suggested_code"].item() == "D1"
    assert suggested(model, vocabulary, "gouty arthritis")["suggested_code"].item() == "HP:1"
    with pytest.raises(InputError, match=r"no source 'ICD'.*HGNC, HPO, MSH"):
        suggested(model, vocabulary, "gout", sources=["ICD"])


def test_always_match_never_answers_new(model, vocabulary):
    found = suggested(model, vocabulary, "zorbitane", "wheezing at night", "gout", always_match=True)
    assert found["suggested_concept"].null_count() == 0
    assert found["suggested_concept"][1:].to_list() == ["K9", "K1"]
    assert found["needs_review"][[0, 2]].to_list() == [True, False]


def test_a_curators_decision_stands(model, vocabulary, tmp_path):
    reviewed = "name,suggested_concept,decision\nwhistling chest,,K9\nPodagra,K1,K2\nfactor 8,K7,new\n"
    (tmp_path / "reviewed.csv").write_text(reviewed)
    release = ingest([vocabulary.parent / "own.csv", tmp_path / "reviewed.csv"], tmp_path / "out", Filters(), 0).folder
    terms = pl.DataFrame({"name": ["Whistling chest", "Podagra", "factor 8"], "source": "MSH", "source_concept": "D1"})
    for given in terms, terms.select("name"):
        found = model.suggest(given, release)
        assert found.select("suggested_concept", "suggested_code").rows() == [
            ("K9", "HP:9"),
            ("K2", "D2"),
            (None, None),
        ]
        assert found["concept_confidence"].min() > 0.95
    assert suggested(model, release, "whistling chest", "factor 8", sources=["HPO"])["suggested_code"].to_list() == [
        "HP:9",
        None,
    ]
    assert suggested(model, release, "factor 8", always_match=True)["suggested_concept"].item() == "K7"


def test_a_truncated_index_is_built_again(model_folder, vocabulary, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for part in "concepts/*/codes.npy", "lexicons/*/atoms.arrow", "lexicons/*/manifest.json", None:
        assert suggested(atomsense.load(model_folder), vocabulary, "gout")["suggested_concept"].item() == "K1"
        if part:
            (file,) = cache().glob(part)
            file.write_bytes(file.read_bytes()[:20])


def test_a_model_of_format_2_is_sure_only_of_names_and_synonyms():
    model = atomsense.load(STORED / "groups")
    found = suggested(model, STORED / "release", "bog fern", "Ferns, Bog", "Rare Ferns", "fern", "giant bog fern")
    assert found["suggested_concept"].to_list()[:2] == ["BF2", "BF2"]
    assert found["concept_confidence"][0] > 0.99
    assert found["needs_review"][2:].all()
