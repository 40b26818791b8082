"""Small vocabularies cut from a release, with terms to look up in them. They stand for a user's own vocabulary."""

import numpy as np
import polars as pl

from atomsense.lexicon.keys import letters

LARGE = 4_000  # terms
BESIDE = np.array([-2, -1, 1, 2])


class Excerpts:
    def __init__(self, atoms: pl.DataFrame) -> None:
        self._atoms = atoms.sort("concept", "aui")
        spellings = _both_ways(self._atoms["name"])
        orders = [names.arg_sort().to_numpy() for names in spellings]
        self._spellings = [(names.gather(order), order) for names, order in zip(spellings, orders, strict=True)]

    def draw(
        self, terms: pl.DataFrame, rng: np.random.Generator, synonyms: float = 0.6, look_alikes: float = 0.35
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Some atoms as bare terms with `earlier`, and a vocabulary that has the concepts of about half of them.

        It has that share of their `synonyms`, and of the names that begin or end most like theirs.
        """
        concepts = self._atoms["concept"]
        present = terms["concept"].filter(rng.random(len(terms)) < 0.6)
        firsts = concepts.search_sorted(present, "left")
        ends = concepts.search_sorted(present, "right")
        rows = [np.zeros(0, np.int64)]
        for first, end in zip(firsts, ends, strict=True):
            rows.append(first + rng.permutation(end - first)[: int(np.clip(synonyms * (end - first), 2, 20))])
        for names, (ordered, order) in zip(_both_ways(terms["name"]), self._spellings, strict=True):
            places = ordered.search_sorted(names).to_numpy().astype(np.int64)[:, None] + BESIDE
            rows.append(order[places[rng.random(places.shape) < look_alikes].clip(0, len(order) - 1)])
        absent = terms["concept"].filter(~terms["concept"].is_in(present.implode()))
        vocabulary = self._atoms[np.unique(np.concatenate(rows))].filter(
            ~pl.col("aui").is_in(terms["aui"].implode()), ~pl.col("concept").is_in(absent.implode())
        )
        exists = pl.col("concept").is_in(vocabulary["concept"].implode())
        known = set(map(letters, vocabulary["name"]))  # such a name needs no ranker
        terms = terms.filter(pl.Series([letters(name) not in known for name in terms["name"]], dtype=pl.Boolean))
        nothing = dict.fromkeys(("source", "source_concept", "hierarchy"), pl.lit(None, pl.String))
        earlier = pl.concat_list(pl.when(exists).then("concept")).list.drop_nulls()
        return terms.select("aui", "concept", "name", **nothing, earlier=earlier), vocabulary


def _both_ways(names: pl.Series) -> tuple[pl.Series, pl.Series]:
    folded = names.fill_null("").str.to_lowercase()
    return folded.str.head(24), folded.str.tail(12).str.reverse()
