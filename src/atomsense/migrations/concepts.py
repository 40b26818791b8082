"""The concept scorer of format 2, which had no name encoder. It answers with the ranker that needed no group."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from rapidfuzz import distance
from rapidfuzz.process import cpdist

from atomsense.concepts.answers import LISTED, chosen
from atomsense.concepts.index import COLUMNS
from atomsense.concepts.model import ConceptModel
from atomsense.encoders.transformer import TransformerEncoder
from atomsense.errors import InputError
from atomsense.learning.metrics import reported
from atomsense.learning.pools import Answerer, Pools
from atomsense.learning.ranker import Ranker
from atomsense.migrations.catalogue import Catalogue, words
from atomsense.release.tables import Release
from atomsense.runtime.storage import link_or_copy, read_manifest, stored

KIND = "concept scorer"
NEVER_TRAINED = (
    "This model is of format 2, and was never trained to keep to some sources, to always match, "
    "or to follow a curator's decisions. Train it again."
)
MOST, LONGEST = 16, 200  # candidates, and characters compared
LIKENESS = {
    "ratio": distance.Indel.normalized_similarity,
    "prefix": distance.Prefix.normalized_similarity,
    "suffix": distance.Postfix.normalized_similarity,
}
OWN = ("normalised", "exact", "folded", "cosine", "votes", *LIKENESS, "covered", "covering", "numbers", "initials")
FEATURES = (
    *("synonym", "has_source_concept"),
    *(f"{name}{suffix}" for name in OWN for suffix in ("", "_best", "_mean")),
    *("size", "same_source", "rival", "its_sharing", "sharing", "known_source", "synonyms", "words", "characters"),
)


def migrate(old_model: Path, out: Path) -> None:
    by_transformer = read_manifest(old_model / "scorer", KIND)["by_transformer"]
    with stored(out, KIND, by_transformer=by_transformer) as (folder, _):
        link_or_copy(old_model / "scorer" / "ungrouped.safetensors", folder / "ranker.safetensors")


def open_concepts(model: Path) -> ConceptModel:
    return _Scorer(model)


class _Scorer(ConceptModel):
    def __init__(self, model: Path) -> None:
        self.manifest = read_manifest(model / "scorer", KIND)
        self._ranker = Ranker.open(model / "scorer" / "ranker.safetensors")
        self._transformer = TransformerEncoder(model / "encoder") if self.manifest["by_transformer"] else None
        self._last: dict[str, Catalogue] = {}

    def suggester(self, release: Release, sources: Sequence[str] = (), always_match: bool = False) -> Answerer:
        if sources or always_match or release.atoms().select(pl.col("decided").any()).collect().item():
            raise InputError(NEVER_TRAINED)
        if release.digest not in self._last:
            atoms = release.atoms().select(COLUMNS).collect()
            self._last = {release.digest: Catalogue.build(atoms, self._transformer, release.digest)}
        return partial(self._answer, self._last[release.digest])

    def suggester_of(self, vocabulary: pl.DataFrame, always_match: bool = False) -> Answerer:
        if always_match:
            raise InputError(NEVER_TRAINED)
        return partial(self._answer, Catalogue.build(vocabulary, self._transformer))

    def _answer(self, catalogue: Catalogue, terms: pl.DataFrame, pools: Pools) -> pl.DataFrame:
        table = _described(_candidates(terms, pools, catalogue), terms, catalogue)
        features = np.full((len(terms), MOST, len(FEATURES)), np.nan, np.float32)
        features[table["row"], table["place"]] = table.select(pl.col(FEATURES).cast(pl.Float32)).to_numpy()
        probabilities = self._ranker.probabilities(features)
        table = table.with_columns(confidence=probabilities[table["row"], table["place"]])
        table = table.sort("row", "confidence", "concept", descending=[False, True, False])
        table = table.filter(pl.int_range(pl.len()).over("row") < LISTED)
        listed = table.select(
            "concept",
            pl.col("concept_name").alias("name"),
            catalogue.atoms["code"].gather(table["atom"]),
            reported(pl.col("confidence")),
            reason=pl.format("near '{}'", pl.lit(catalogue.atoms["name"].gather(table["atom"]))),
        )
        best, new = probabilities.max(1), 1 - probabilities.sum(1)
        return chosen(listed, table["row"].to_numpy(), best, new, False, self._ranker.ceiling)


def _candidates(terms: pl.DataFrame, pools: Pools, catalogue: Catalogue) -> pl.DataFrame:
    """A row for each term's `row` and candidate's `place`."""
    members = pl.DataFrame({"row": np.arange(len(terms)), "pool": pools.numbers, "synonyms": pools.sizes})
    own = _compared(catalogue.hits(terms), terms, catalogue).join(members, on="row")
    pooled = own.group_by("pool", "number").agg(
        pl.max("synonym"),
        pl.min("atom"),
        pl.col(OWN).max().name.suffix("_best"),
        # Whole numbers add up to the same sum in any order.
        ((pl.col(OWN) * 1e4).cast(pl.Int64).sum() / 1e4 / pl.first("synonyms")).name.suffix("_mean"),
    )
    promise = 4 * pl.col("synonym") + pl.col("normalised_best") + pl.col("cosine_best") + pl.col("normalised_mean")
    ranked = pooled.sort(promise, "number", descending=[True, False])
    ranked = ranked.with_columns(place=pl.int_range(pl.len()).over("pool")).filter(pl.col("place") < MOST)
    table = members.join(ranked, on="pool").join(own.select("row", "number", *OWN), on=["row", "number"], how="left")
    return table.with_columns(pl.col(OWN).fill_null(0), pl.col("synonyms").log())


def _compared(hits: pl.DataFrame, terms: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """For each term and concept, the best of each likeness over the atoms found."""
    atoms = catalogue.atoms[hits["atom"]]
    ours, theirs = _spellings(terms["name"])[hits["row"]], _spellings(atoms["name"])
    texts = ours["text"].to_list(), theirs["text"].to_list()
    common = ours["words"].list.set_intersection(theirs["words"]).list.len()
    hits = hits.with_columns(
        **{name: cpdist(*texts, scorer=scorer, dtype=np.float64) for name, scorer in LIKENESS.items()},
        number=atoms["number"],
        exact=ours["name"] == theirs["name"],
        folded=ours["name"].str.to_lowercase() == theirs["name"].str.to_lowercase(),
        covered=common / ours["words"].list.len().clip(1),
        covering=common / theirs["words"].list.len().clip(1),
        numbers=ours["numbers"] == theirs["numbers"],
        initials=(ours["initials"] == theirs["text"]) | (ours["text"] == theirs["initials"]),
    )
    best_first = hits.sort("normalised", "cosine", "atom", descending=[True, True, False])
    return best_first.group_by("row", "number").agg(
        pl.col("synonym", *(name for name in OWN if name != "votes")).max().cast(pl.Float64),
        pl.first("atom"),
        votes=pl.len().log(),
    )


def _spellings(names: pl.Series) -> pl.DataFrame:
    text = words(names.str.head(LONGEST))
    split = text.str.split(" ")
    return names.to_frame("name").with_columns(
        text=text,
        words=split.list.unique(),
        numbers=names.str.replace_all(r"\D+", ""),
        initials=split.list.eval(pl.element().str.head(1)).list.join(""),
    )


def _described(table: pl.DataFrame, terms: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """Add what is known of each concept and of each term."""
    atoms = catalogue.atoms.filter(pl.col("number").is_in(table["number"].implode()))
    has_source_concept = pl.col("source_concept").is_not_null()
    sources = atoms.group_by("number", "source").agg(same_source=True, rival=has_source_concept.any())
    sharing = pl.col("source").replace_strict(catalogue.sharing, default=None, return_dtype=pl.Float64)
    of_terms = terms.select(
        "source",
        has_source_concept=has_source_concept,
        sharing=sharing.fill_null(0),
        known_source=sharing.is_not_null(),
        words=(pl.col("name").str.count_matches(" ", literal=True) + 1).log(),
        characters=pl.col("name").str.len_chars().log(),
    )
    table = table.hstack(of_terms[table["row"]]).join(catalogue.concepts, on="number")
    return table.join(sources, on=["number", "source"], how="left").with_columns(
        pl.col("same_source").fill_null(False),
        rival=pl.col("rival").fill_null(False) & pl.col("has_source_concept") & (pl.col("synonym") == 0),
    )
