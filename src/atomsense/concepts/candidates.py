"""The concepts that a term might belong to, with the evidence for each."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import distance
from rapidfuzz.process import cpdist

from atomsense.concepts.catalogue import Catalogue
from atomsense.concepts.strings import words
from atomsense.learning.pools import Pools
from atomsense.learning.ranker import Features
from atomsense.release.semantic_types import GROUPS

MOST, LONGEST, MOST_ATOMS = 16, 200, 100  # candidates, characters compared, and atoms read of a concept
LIKENESS = {
    "ratio": distance.Indel.normalized_similarity,
    "prefix": distance.Prefix.normalized_similarity,
    "suffix": distance.Postfix.normalized_similarity,
}
# How a term's own name relates to a concept. Each is also pooled, as the best and the mean over its synonyms.
OWN = ("normalised", "exact", "folded", "cosine", "votes", *LIKENESS, "covered", "covering", "numbers", "initials")
GROUP_FEATURES = ("group_chance", "group_odds")
FEATURES = (
    *("synonym", "has_source_concept"),
    *(f"{name}{suffix}" for name in OWN for suffix in ("", "_best", "_mean")),
    *("size", "same_source", "rival", "its_sharing", "sharing", "known_source", "synonyms", "words", "characters"),
    *GROUP_FEATURES,
)


@dataclass(frozen=True)
class Candidates:
    """`table` has a row for each term's `row` and candidate's `place`, with the concept and the `FEATURES`."""

    table: pl.DataFrame
    terms: int

    @classmethod
    def find(cls, terms: pl.DataFrame, pools: Pools, chances: NDArray[np.float64], catalogue: Catalogue) -> Self:
        """`chances` is each term's probability of each group."""
        own = _compared(_hits(terms, catalogue), terms, catalogue).with_columns(
            pool=pl.lit(pl.Series(pools.numbers)).gather("row"), synonyms=pl.lit(pl.Series(pools.sizes)).gather("row")
        )
        pooled = own.group_by("pool", "number").agg(
            pl.max("synonym"),
            pl.col(OWN).max().name.suffix("_best"),
            # Whole numbers add up to the same sum in any order.
            *(
                ((pl.col(name) * 1e4).cast(pl.Int64).sum() / 1e4 / pl.first("synonyms")).alias(f"{name}_mean")
                for name in OWN
            ),
        )
        promise = 4 * pl.col("synonym") + pl.col("normalised_best") + pl.col("cosine_best") + pl.col("normalised_mean")
        ranked = pooled.sort(promise, "number", descending=[True, False]).with_columns(
            place=pl.int_range(pl.len()).over("pool")
        )
        members = pl.DataFrame({"row": np.arange(len(terms)), "pool": pools.numbers, "synonyms": np.log(pools.sizes)})
        table = members.join(ranked.filter(pl.col("place") < MOST), on="pool").join(
            own.select("row", "number", *OWN, "nearest"), on=["row", "number"], how="left"
        )
        table = _described(table.with_columns(pl.col(OWN).fill_null(0)).sort("row", "place"), terms, catalogue)
        groups = table["group"].cast(pl.Enum(GROUPS)).to_physical()
        chance = np.where(groups.is_null(), 1 / len(GROUPS), chances[table["row"], groups.fill_null(0)])
        return cls(table.with_columns(group_chance=chance, group_odds=np.log(chance + 1e-4)), len(terms))

    def features(self) -> Features:
        return self.spread(self.table.select(pl.col(FEATURES).cast(pl.Float32)).to_numpy(), np.nan)

    def spread(self, values: NDArray[np.generic], padding: float) -> NDArray[np.generic]:
        """Values for the rows of `table`, as terms by candidates."""
        grid = np.full((self.terms, MOST, *values.shape[1:]), padding, values.dtype)
        grid[self.table["row"], self.table["place"]] = values
        return grid


def _hits(terms: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """Each atom that a term finds, and how."""
    keyed = [catalogue.matches(key, terms).with_columns(pl.lit(1.0).alias(key)) for key in ("synonym", "normalised")]
    hits = pl.concat([*keyed, catalogue.neighbours(terms["name"])], how="diagonal").fill_null(0)
    return hits.group_by("row", "atom").max().with_columns(pl.col("cosine").cast(pl.Float64).round(4))


def _compared(hits: pl.DataFrame, terms: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """For each term and concept, the best of each likeness over the atoms found."""
    distinct = hits["atom"].unique().sort()
    atoms = catalogue.atoms(distinct)
    places = distinct.search_sorted(hits["atom"])
    ours, theirs = _spellings(terms["name"])[hits["row"]], _spellings(atoms["name"])[places]
    texts = ours["text"].to_list(), theirs["text"].to_list()
    common = ours["words"].list.set_intersection(theirs["words"]).list.len()
    hits = hits.with_columns(
        **{name: cpdist(*texts, scorer=scorer, dtype=np.float64, workers=-1) for name, scorer in LIKENESS.items()},
        number=atoms["number"].gather(places),
        nearest=theirs["name"],
        exact=ours["name"] == theirs["name"],
        folded=ours["folded"] == theirs["folded"],
        covered=common / ours["words"].list.len().clip(1),
        covering=common / theirs["words"].list.len().clip(1),
        numbers=ours["numbers"] == theirs["numbers"],
        initials=(ours["initials"] == theirs["text"]) | (ours["text"] == theirs["initials"]),
    )
    best_first = hits.sort("normalised", "cosine", "atom", descending=[True, True, False])
    return best_first.group_by("row", "number").agg(
        pl.col("synonym", *(name for name in OWN if name != "votes")).max().cast(pl.Float64),
        pl.first("nearest"),
        votes=pl.len().log(),
    )


def _spellings(names: pl.Series) -> pl.DataFrame:
    text = words(names.str.head(LONGEST))
    split = text.str.split(" ")
    return pl.DataFrame(
        {
            "name": names,
            "folded": names.str.to_lowercase(),
            "text": text,
            "words": split.list.eval(pl.element().hash()).list.unique(),
            "numbers": names.str.replace_all(r"\D+", ""),
            "initials": split.list.eval(pl.element().str.head(1)).list.join(""),
        }
    )


def _described(table: pl.DataFrame, terms: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """Add what is known of each concept and of each term."""
    numbers = table["number"].unique().sort()
    concepts = catalogue.concepts(numbers).with_columns(numbers)
    members = concepts.select(atom=pl.int_ranges("first", pl.col("first") + pl.col("size").clip(0, MOST_ATOMS)))
    atoms = catalogue.atoms(catalogue.visible(members.explode("atom"))["atom"])
    sharing = pl.col("source").replace_strict(catalogue.sharing, default=None, return_dtype=pl.Float64)
    sizes = atoms.group_by("number").agg(size=pl.len().log(), its_sharing=sharing.max())
    sources = atoms.group_by("number", "source").agg(same_source=True, rival=pl.col("has_source_concept").any())
    of_terms = terms.select(
        "source",
        has_source_concept=pl.col("source_concept").is_not_null(),
        sharing=sharing,
        known_source=sharing.is_not_null(),
        words=(pl.col("name").str.count_matches(" ", literal=True) + 1).log(),
        characters=pl.col("name").str.len_chars().log(),
    )
    described = (
        table.hstack(of_terms[table["row"]])
        .join(concepts.drop("first", "size"), on="number", maintain_order="left")
        .join(sizes, on="number", how="left", maintain_order="left")
        .join(sources, on=["number", "source"], how="left", maintain_order="left")
    )
    return described.with_columns(
        pl.col("size", "sharing", "its_sharing").fill_null(0),
        pl.col("same_source").fill_null(False),
        # The term's own source has this concept under another id, and so holds it to be another one.
        rival=pl.col("rival").fill_null(False) & pl.col("has_source_concept") & (pl.col("synonym") == 0),
    )
