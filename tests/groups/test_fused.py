import random

import invented
import numpy as np
import polars as pl
import pytest

from atomsense.groups import answering
from atomsense.groups.answering import answered_in_chunks
from atomsense.groups.counts import FEATURES
from atomsense.groups.fused.fit import WEIGHT, with_one_type
from atomsense.groups.fused.lexical import count_tables
from atomsense.groups.fused.spelling import spelt
from atomsense.groups.methods import Method
from atomsense.groups.model import GroupModel
from atomsense.learning import pools
from atomsense.learning.pools import Pools
from atomsense.learning.splits import balanced_rates, withheld
from atomsense.learning.terms import tidy
from atomsense.release.ingest import Filters, ingest
from atomsense.release.semantic_types import GROUP_OF_TYPE, GROUPS, TYPES


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The one that the model was trained on."""
    folder = tmp_path_factory.mktemp("release")
    return ingest(invented.release(folder / "rrf", 1), folder / "release", Filters(), 0)


def terms(size=300):
    rng = random.Random(0)
    rows = [
        {
            "id": number,
            "name": " ".join(rng.sample(invented.VOCABULARY, rng.randint(0, 3))),
            "source": rng.choice(["MSH", "DRUGS", "OTHER", None]),
            "source_concept": rng.choice([None, *(f"N{n}" for n in range(20))]),
            "hierarchy": rng.choice([None, "Organisms"]),
        }
        for number in range(size)
    ]
    return pl.DataFrame(rows)


def test_synonyms_speak_for_a_name_that_says_nothing(model):
    def group_of_blue(noun, source="MSH"):
        synonyms = [{"name": f"{word} {noun}", "source": source, "source_concept": "N"} for word in ("pale", "rare")]
        return model.predict([{"name": "blue", "source": "MSH", "source_concept": "N"}, *synonyms]).iloc[0]

    assert [group_of_blue(noun)["predicted_group"] for noun in ("moth", "gland")] == ["LIVB", "ANAT"]
    assert "over 3 synonyms" in group_of_blue("moth")["evidence"]
    assert group_of_blue("moth", "OTHER").equals(group_of_blue("gland", "OTHER"))


def test_neither_row_order_nor_chunk_size_changes_an_answer(model, monkeypatch):
    table = terms()
    expected = model.predict(table)
    assert model.predict(table.sample(fraction=1, shuffle=True, seed=1)).sort("id").equals(expected)
    monkeypatch.setattr(pools, "ROWS_AT_ONCE", 11)
    monkeypatch.setattr(answering, "ROWS_IN_MEMORY", 70)
    chunks = answered_in_chunks(iter([table.clear(), *table.iter_slices(37)]), model.predictor(None, 0.95), None)
    assert pl.concat(chunks).equals(expected)
    assert (
        next(answered_in_chunks(iter([table.clear()]), model.predictor(None, 0.95), None)).columns == expected.columns
    )


def test_repeating_a_row_does_not_add_to_its_weight(model):
    table = terms(60)
    assert model.predict(pl.concat([table, *[table.head(5)] * 9])).head(60).equals(model.predict(table))


@pytest.mark.parametrize("method", list(Method))
def test_the_type_lies_in_the_group_and_is_no_surer(model, method):
    found = model.predict(terms(), method).drop_nulls("predicted_group")
    assert found["predicted_type"].replace_strict(GROUP_OF_TYPE).equals(found["predicted_group"], check_names=False)
    assert (found["type_confidence"] <= found["confidence"]).all()
    assert model.predict(["giant oxide", "rare fern"], method)["predicted_type"].tolist() == ["T109", "T007"]


@pytest.mark.parametrize("typed", ["{}.", " {}\u200b", "{}\u00ae", "{} (TM)", "{}\u00ad ."])
def test_case_and_signs_change_no_answer(model, typed):
    names = ["giant oxide", "blue", "rare fern n7", "chill", "zorbic palsy"]
    expected = model.predict(names).drop(columns="name")
    for case in (str.lower, str.upper, str.title):
        assert model.predict([typed.format(case(name)) for name in names]).drop(columns="name").equals(expected)


def test_case_counts_only_where_it_tells_known_names_apart():
    names, groups = ["MAP", "Map", "Liver", "LIVER", "Cold", "cold"], ["CHEM", "ANAT", "ANAT", "ANAT", "DISO", "PHEN"]
    table = count_tables(spelt(pl.DataFrame({"name": names, "group": groups, "type": "T047"})), ("name",))["name"]
    typed = spelt(pl.DataFrame({"name": ["MAP", "map", "Map.", "LIVER", "liver", "COLD", "cold"]}))
    found = table.look_up(FEATURES["name"](typed).hashes)
    assert (found.key.tolist(), [GROUPS[label] for label in found.label]) == ([0, 1, 2], ["CHEM", "ANAT", "ANAT"])


@pytest.mark.parametrize("placeholder", ["NA", "-", "n/a", "None", "0"])
def test_a_placeholder_pools_nothing(model, placeholder):
    table = pl.DataFrame({"name": ["giant oxide", "pale palsy", "rare rash"], "source": "MSH"})
    marked = model.predict(table.with_columns(source_concept=pl.lit(placeholder)))
    assert marked.drop("source_concept").equals(model.predict(table))


def test_a_pool_that_its_names_contradict_gives_no_sure_wrong_answer(model):
    truth = {"giant oxide": "CHEM", "upper gland": "ANAT", "rare fern": "LIVB"}
    truth |= dict.fromkeys(["pale palsy", "rare rash", "wild fever"], "DISO")
    found = model.predict(pl.DataFrame({"name": list(truth), "source": "MSH", "source_concept": "unknown"}))
    assert found.filter(pl.col("predicted_group") != pl.Series(truth.values()))["needs_review"].all()


def test_withheld_concepts_are_only_looked_up(model, model_folder, release):
    atoms = release.labelled().filter(withheld(release.labelled()["concept"]))
    terms = model.fused.spell(atoms)
    known, masked = (own.fused.experts.scores(terms).experts for own in (model, GroupModel(model_folder, masked=True)))
    assert len(atoms) > 3
    assert (known["folded_name"].sum(1) >= 1).all()
    assert not masked["folded_name"].any()
    assert not masked["source_concept"].any()
    # Each concept's number is a word of its names and of no other's.
    assert (model.fused.experts.scores(terms).novelty > 0).all()


def test_a_type_that_the_release_hardly_has_is_never_sure(model):
    ceilings = dict(zip(TYPES, model.fused.type_ceilings, strict=True))
    assert (ceilings["T004"], ceilings["T109"] > 0.9) == (0, True)
    assert model.predict(["giant oxide"])["type_confidence"][0] <= ceilings["T109"]


def test_tidying_is_the_same_for_few_rows_and_many():
    odd = ["a", " a\t b ", "", None, "NA", "e\u0301", "\xa0", "msh"]
    few = pl.DataFrame(dict.fromkeys(["name", "source", "source_concept"], odd))
    assert tidy(few)["source_concept"].to_list() == ["a", "a b", None, None, None, "\xe9", None, "msh"]
    assert tidy(pl.concat([few] * 200)).head(len(odd)).equals(tidy(few))


def test_pools(monkeypatch):
    monkeypatch.setattr(pools, "MOST_SYNONYMS", 2)
    monkeypatch.setattr(pools, "ROWS_AT_ONCE", 1)
    table = pl.DataFrame({"source": [*"ABAAACCC"], "source_concept": ["1", "1", None, "1", None, *"XXX"]})
    found = Pools.of(table)
    assert [rows.tolist() for rows in found.chunks()] == [[0, 3], [1], [2], [4], [5], [6], [7]]
    assert found.mean(np.arange(8, dtype=np.float32)).tolist() == [1.5, 1, 2, 1.5, 4, 5, 6, 7]


def test_balancing_keeps_small_kinds_whole_and_large_ones_by_their_roots():
    atoms = pl.DataFrame({"source": "S", "hierarchy": None, "types": [["A"]] * 4 + [["B"]] * 100 + [["C"]] * 900})
    assert balanced_rates(atoms, 4 + 50 + 150)[[0, 4, 104]] == pytest.approx([1, 50 / 100, 150 / 900])


def test_a_concept_counts_by_the_root_of_its_size_unless_its_synonyms_are_seen():
    atoms = pl.DataFrame({"concept": [*"AAAAB"], "source_concept": [None, None, None, "1", None]})
    assert atoms.select(WEIGHT).to_series().to_list() == [0.5, 0.5, 0.5, 1, 1]


def test_atoms_take_turns_among_the_types_of_their_group():
    atoms = pl.DataFrame({"group": ["CHEM"] * 2, "types": [["T047", "T109", "T121"]] * 2})
    assert with_one_type(atoms)["type"].to_list() == ["T109", "T121"]
