import random

import invented
import numpy as np
import polars as pl
import pytest

from atomsense.groups import answering
from atomsense.groups.answering import answered_in_chunks
from atomsense.groups.fused.training import WEIGHT, with_one_type
from atomsense.groups.methods import Method
from atomsense.learning import pools
from atomsense.learning.pools import Pools
from atomsense.learning.splits import evening_rates
from atomsense.release.semantic_types import GROUP_OF_TYPE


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


def test_pools(monkeypatch):
    monkeypatch.setattr(pools, "MOST_SYNONYMS", 2)
    monkeypatch.setattr(pools, "ROWS_AT_ONCE", 1)
    table = pl.DataFrame({"source": [*"ABAAACCC"], "source_concept": ["1", "1", None, "1", None, *"XXX"]})
    found = Pools.of(table)
    assert [rows.tolist() for rows in found.chunks()] == [[0, 3], [1], [2], [4], [5], [6], [7]]
    assert found.mean(np.arange(8, dtype=np.float32)).tolist() == [1.5, 1, 2, 1.5, 4, 5, 6, 7]


def test_evening_keeps_small_kinds_whole_and_large_ones_by_their_roots():
    atoms = pl.DataFrame({"source": "S", "hierarchy": None, "group": ["A"] * 4 + ["B"] * 100 + ["C"] * 900})
    assert evening_rates(atoms, 4 + 50 + 150)[[0, 4, 104]] == pytest.approx([1, 50 / 100, 150 / 900])


def test_a_concept_counts_by_the_root_of_its_size_unless_its_synonyms_are_seen():
    atoms = pl.DataFrame({"concept": [*"AAAAB"], "source_concept": [None, None, None, "1", None]})
    assert atoms.select(WEIGHT).to_series().to_list() == [0.5, 0.5, 0.5, 1, 1]


def test_atoms_take_turns_among_the_types_of_their_group():
    atoms = pl.DataFrame({"group": ["CHEM"] * 2, "types": [["T047", "T109", "T121"]] * 2})
    assert with_one_type(atoms)["type"].to_list() == ["T109", "T121"]
