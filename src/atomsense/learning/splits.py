"""Which atoms train, validate, calibrate and test. Every choice follows from ids and the seed alone."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.learning.terms import tidy
from atomsense.release.tables import Release
from atomsense.text.draws import draw

WITHHELD = 0.02  # of the concepts
RARE_GROUP = 5_000  # atoms; no group is thinned below this
SMALL_SET = 2_000  # rows; no test set or corpus is thinned below this
VALIDATION_SHARE = 0.2
# Shares of a release that a holdout takes. Whole sources and types show how far to trust the experts on the unknown.
HELD_OUT_CONCEPTS, HELD_OUT_ATOMS, HELD_OUT_SOURCES, HELD_OUT_TYPES = 0.1, 0.05, 0.05, 0.01
# For the fused model, in atoms. Both shrink with the square root of `sample`.
EMBEDDED, EXAMPLES = 450_000, 60_000
FIRST_TYPE = pl.col("types").list.first()


def withheld(concepts: pl.Series) -> pl.Series:
    """The concepts that the default model never learns from, in any release, so that it can be judged on them."""
    return draw(concepts, 0, "withheld") < WITHHELD


def training_atoms(release: Release) -> pl.DataFrame:
    """The labelled atoms of the sources that are not left out. The withheld ones are among them."""
    return _of_active_sources(release.labelled(), release)


def new_atoms(release: Release, previous: Release) -> pl.DataFrame:
    return _of_active_sources(release.labelled_since(previous), release)


@dataclass(frozen=True)
class Sampling:
    sample: float
    seed: int

    def for_training(self, atoms: pl.DataFrame) -> pl.DataFrame:
        """Thin the common groups. `rate` is each atom's probability of being kept."""
        rate = (RARE_GROUP / pl.len().over("group")).clip(self.sample, 1)
        return atoms.with_columns(rate=rate).filter(draw(atoms["aui"], self.seed, "training") < pl.col("rate"))

    def for_testing(self, atoms: pl.DataFrame) -> pl.DataFrame:
        """A uniform sample of whole source concepts. An atom without one stands alone."""
        return atoms.filter(self._uniform(_units(atoms), "testing"))

    def for_examples(self, atoms: pl.DataFrame) -> pl.DataFrame:
        """A balanced sample of whole source concepts, for the fused model's rankers, with each atom's `rate`."""
        rated = atoms.with_columns(rate=balanced_rates(atoms, self.share(EXAMPLES)))
        return rated.filter(draw(_units(atoms), self.seed, "testing") < pl.col("rate"))

    def embedded(self, atoms: pl.DataFrame) -> pl.Series:
        """The atoms whose vectors the fused model learns from."""
        return draw(atoms["aui"], self.seed, "training") < balanced_rates(atoms, self._embedded(atoms))

    def ngram_rates(self, atoms: pl.DataFrame) -> NDArray[np.float64]:
        """Each atom's probability of being in an epoch of the n-grams."""
        return balanced_rates(atoms, 2 * self._embedded(atoms))

    def folds(self, atoms: pl.DataFrame, most: int) -> int:
        """A small release is held out several times over, or it would give the rankers too few examples."""
        held_out = (HELD_OUT_CONCEPTS + HELD_OUT_ATOMS) * len(atoms)
        return int(np.clip(self.share(EXAMPLES) / held_out, 1, most))

    def in_first_half(self, atoms: pl.DataFrame) -> pl.Series:
        """Null where the concept is."""
        concepts = atoms["concept"]
        return (draw(concepts.fill_null(""), self.seed, "half") < 0.5).set(concepts.is_null(), None)

    def for_words(self, texts: pl.Series) -> pl.Series:
        """A uniform sample in random order, since word vectors learn badly from sorted text."""
        kept = texts.filter(self._uniform(texts, "words")).sort()
        return kept.gather(draw(kept, self.seed, "order").arg_sort())

    def in_validation(self, atoms: pl.DataFrame) -> pl.Series:
        """The 20 of the 80/20 split. It goes by concept, or synonyms would leak across it."""
        return draw(atoms["concept"], self.seed, "validation") < VALIDATION_SHARE

    def holdout(self, atoms: pl.DataFrame) -> pl.Series:
        """Atoms to treat as the next release: whole concepts, single atoms of kept ones, and whole sources."""
        return self.held_out_by_id(atoms) | self._whole(atoms["source"], HELD_OUT_SOURCES, "source")

    def held_out_by_id(self, atoms: pl.DataFrame) -> pl.Series:
        lots = atoms.select("concept", lot=draw(atoms["aui"], self.seed, "atom"))
        lot = pl.col("lot")
        single = lots.select((lot < HELD_OUT_ATOMS) & (lot < lot.max().over("concept"))).to_series()
        return single | (draw(atoms["concept"], self.seed, "concept") < HELD_OUT_CONCEPTS)

    def held_out_types(self, atoms: pl.DataFrame) -> pl.Series:
        """A few small ones."""
        return self._whole(atoms.select(FIRST_TYPE).to_series(), HELD_OUT_TYPES, "type", largest=1 / 4, most=8)

    def of_fold(self, number: int) -> "Sampling":
        return replace(self, seed=self.seed + number)

    def share(self, atoms: float) -> float:
        return float(atoms * self.sample**0.5)

    def _whole(
        self, kinds: pl.Series, share: float, purpose: str, largest: float = 1, most: int | None = None
    ) -> pl.Series:
        """The atoms of some kinds, which together hold at most `share`, and each at most `largest` of that."""
        sizes = kinds.rename("kind").value_counts()
        chosen = []
        room = share * len(kinds)
        for kind, size in sizes.sort(draw(sizes["kind"], self.seed, purpose)).rows():
            if size <= min(room, largest * share * len(kinds)):
                chosen.append(kind)
                room -= size
        return kinds.is_in(chosen[:most]).fill_null(False)

    def _embedded(self, atoms: pl.DataFrame) -> float:
        return self.share(max(EMBEDDED, len(atoms) / 3))

    def _uniform(self, keys: pl.Series, purpose: str) -> pl.Series:
        return draw(keys, self.seed, purpose) < max(self.sample, SMALL_SET / max(len(keys), 1))


def balanced_rates(atoms: pl.DataFrame, wanted: float) -> NDArray[np.float64]:
    """Probabilities that keep about `wanted` atoms, and of each source, node and type by the square root of its size.

    The next release, or another user's terms, will not have this one's mix, so its largest kinds count for less.
    """
    if wanted >= len(atoms):
        return np.ones(len(atoms))
    kinds = atoms.select("source", "hierarchy", FIRST_TYPE)
    sizes = kinds.group_by(pl.all()).len()["len"].sort().to_numpy().astype(float)
    # Small kinds are kept whole, and the others share what is left.
    factor = ((wanted - sizes.cumsum() + sizes) / np.sqrt(sizes)[::-1].cumsum()[::-1]).max()
    own_sizes = kinds.select(pl.len().over(kinds.columns)).to_series().to_numpy()
    return np.asarray(np.minimum(factor / np.sqrt(own_sizes), 1))


def _of_active_sources(atoms: pl.DataFrame, release: Release) -> pl.DataFrame:
    return tidy(atoms.filter(~pl.col("source").is_in(release.inactive_sources()))).drop_nulls("name")


def _units(atoms: pl.DataFrame) -> pl.Series:
    return atoms.select(pl.coalesce(pl.concat_str("source", "source_concept", separator="|"), "aui")).to_series()
