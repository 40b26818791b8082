import io
import json

import invented
import openpyxl
import polars as pl
import pytest

from atomsense.concepts.evaluation import METHODS, SUGGEST, answers, outcomes, summarise, withheld_cases
from atomsense.learning import pools
from atomsense.learning.folds import with_earlier_concepts
from atomsense.learning.splits import withheld
from atomsense.learning.terms import tidy
from atomsense.release.ingest import Filters, ingest

ADDED = ["suggested_concept", "suggested_name", "suggested_code", "concept_confidence", "candidates"]


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """The model's own release, and the one after it."""
    folder = tmp_path_factory.mktemp("releases")
    return [ingest(invented.release(folder / f"rrf{n}", n), folder / str(n), Filters(), 0) for n in (1, 2)]


@pytest.fixture(scope="module")
def new(releases):
    return tidy(releases[1].labelled_since(releases[0]))


def test_new_atoms_join_their_concepts_or_are_new(model, releases, new, monkeypatch):
    terms = new.select("name", "source", "source_concept")
    found = model.suggest(terms, releases[0].folder)
    expected = [concept if int(concept[1:]) < 280 else None for concept in new["concept"]]
    assert found["suggested_concept"].to_list() == expected
    assert found.columns == [*model.predict(terms).columns, *ADDED]
    assert found["suggested_name"].is_null().equals(found["suggested_concept"].is_null(), check_names=False)
    joined = found.drop_nulls("suggested_concept")
    assert joined["candidates"].list.first().struct["reason"].str.starts_with("the same source concept").all()
    for listed in found["candidates"].to_list():
        confidences = [candidate["confidence"] for candidate in listed]
        assert confidences == sorted(confidences, reverse=True)
        assert sum(confidences) <= 1
    monkeypatch.setattr(pools, "ROWS_AT_ONCE", 50)
    monkeypatch.setattr("atomsense.learning.pools.ROWS_AT_ONCE", 7)
    assert model.suggest(terms.reverse(), releases[0].folder).reverse().equals(found)


@pytest.mark.parametrize("columns", [["name"], ["name", "source"]])
def test_a_known_name_without_a_source_concept_means_its_concept(model, releases, columns):
    known = releases[0].labelled().filter(pl.col("concept").str.starts_with("K"))
    assert model.suggest(known.select(columns), releases[0].folder)["suggested_concept"].equals(known["concept"])


def test_the_index_is_built_once_for_rrf_and_ingested_alike(model_folder, cli, tmp_path):
    rrf = invented.release(tmp_path / "rrf", 3)
    first = cli("suggest", "Ferns, Bog", "--release", rrf, "--model", model_folder)
    cli("ingest", rrf, "--out", tmp_path / "release")
    second = cli("suggest", "Ferns, Bog", "--release", tmp_path / "release", "--model", model_folder)
    assert ("Indexing the release" in first.stderr, "Indexing the release" in second.stderr) == (True, False)
    assert first.stdout == second.stdout
    best = json.loads(pl.read_csv(io.StringIO(first.stdout), separator="\t")["candidates"].item())[0]
    assert (best["concept"], best["name"]) == ("BF2", "bog fern")
    assert "the same normalised name as 'bog fern'" in best["reason"]


def test_a_spreadsheet_lists_candidates_as_text_and_keeps_empty_names(model_folder, releases, cli, tmp_path):
    (tmp_path / "terms.csv").write_text("id,name,scui\n1,bog fern,x\n2,,\n3,---,\n")
    options = "--release", releases[0].folder, "--model", model_folder
    cli("suggest", "--input", tmp_path / "terms.csv", "--out", tmp_path / "a.xlsx", *options)
    header, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.values
    fern, empty, dashes = (dict(zip(header, row, strict=True)) for row in rows)
    assert (fern["candidate_1"], fern["candidate_1_name"]) == ("BF2", "bog fern")
    assert (empty["suggested_concept"], empty["needs_review"], dashes["needs_review"]) == (None, True, True)
    assert (
        "is the input" in cli("suggest", "x", "--out", releases[0].folder / "atoms.parquet", *options, status=1).stderr
    )


def test_no_terms_give_no_rows(model, releases):
    assert model.suggest([], releases[0].folder).columns.tolist()[-5:] == ADDED


def test_a_concept_existed_if_any_of_its_atoms_or_its_id_did(tmp_path):
    def release(name, *atoms):
        types = [invented.sty(concept, "T047") for concept, _ in atoms]
        rows = [invented.conso(concept, aui, aui) for concept, aui in atoms]
        return ingest(
            invented.write(tmp_path / name, MRCONSO=rows, MRSTY=types), tmp_path / f"{name}-out", Filters(), 0
        )

    old = release("old", ("K1", "a"), ("K2", "b"), ("K3", "c"))
    new = release("new", ("K9", "a"), ("K9", "b"), ("K9", "x"), ("K3", "y"), ("K4", "z"))
    assert with_earlier_concepts(new.labelled_since(old), new, old)["earlier"].to_list() == [["K1", "K2"], ["K3"], []]


def test_figures_worked_by_hand():
    rows = [
        ("K1", False, True, 1),
        (None, False, False, 1),
        ("K2", False, False, 4),
        (None, False, False, None),
        (None, True, True, None),
        ("K3", True, False, None),
    ]
    found = pl.DataFrame(rows, ["answer", "new", "right", "rank"], orient="row").with_columns(confidence=0.5)
    figures = summarise(found.join(pl.DataFrame({"method": METHODS}), how="cross"))[0]
    assert list(figures.values())[1:] == pytest.approx([6, 2 / 6, 2 / 4, 3 / 4, 1 / 3, 1 / 2, 1 / 6])


def test_every_method_is_judged_on_the_new_atoms(model, releases, new):
    found = outcomes(model.concepts, with_earlier_concepts(new, releases[1], releases[0]), releases[0])
    assert found["method"].value_counts()["count"].to_list() == [len(new)] * len(METHODS)
    own = found.filter(method=SUGGEST)
    assert own["answer"].to_list() == [concept if int(concept[1:]) < 280 else None for concept in new["concept"]]
    assert own["right"].all()
    assert own["rank"].to_list() == [None if is_new else 1 for is_new in own["new"]]


def test_the_cases_for_promotion_are_of_withheld_concepts_and_not_in_their_vocabulary(model, releases):
    terms, vocabulary = withheld_cases(releases[1])
    assert len(terms) and withheld(terms["concept"]).all()
    assert not set(terms["aui"]) & set(vocabulary["aui"])
    expected = [concept if concept in vocabulary["concept"] else None for concept in terms["concept"]]
    assert terms["earlier"].list.first().to_list() == expected
    found = answers(model.concepts, terms, vocabulary)
    assert found["right"].to_list() == [given == own for given, own in zip(found["answer"], expected, strict=True)]
