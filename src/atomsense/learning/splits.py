"""Which atoms train, validate, calibrate and test. Every choice follows from ids and the seed alone."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.release.tables import Release
from atomsense.text.draws import draw

RARE_GROUP = 5_000  # atoms; no group is thinned below this
SMALL_SET = 2_000  # rows; no test set or corpus is thinned below this
VALIDATION_SHARE = 0.2
HELD_OUT_CONCEPTS, HELD_OUT_ATOMS, HELD_OUT_SOURCES = 0.1, 0.05, 0.05
# For the fused model, in atoms. The first two shrink with the square root of `sample`.
EMBEDDED, LESSONS, MOST_JUDGED = 450_000, 60_000, 40_000
MOST_FOLDS = 5


@dataclass(frozen=True)
class Sampling:
    sample: float
    seed: int

    def for_training(self, atoms: pl.DataFrame) -> pl.DataFrame:
        """Thin the common groups. `rate` is each atom's chance of being kept."""
        rate = (RARE_GROUP / pl.len().over("group")).clip(self.sample, 1)
        return atoms.with_columns(rate=rate).filter(draw(atoms["aui"], self.seed, "training") < pl.col("rate"))

    def for_testing(self, atoms: pl.DataFrame) -> pl.DataFrame:
        """A uniform sample of whole source concepts. An atom without one stands alone."""
        return atoms.filter(self._uniform(_units(atoms), "testing"))

    def for_judging(self, atoms: pl.DataFrame) -> pl.DataFrame:
        """The same, but no more than the fused model's validation and the concept scorer need."""
        tested = self.for_testing(atoms)
        return tested.filter(draw(_units(tested), self.seed, "judging") < MOST_JUDGED / max(len(tested), 1))

    def for_lessons(self, atoms: pl.DataFrame) -> pl.DataFrame:
        """Whole source concepts, evened out, for the fused model's rankers."""
        return atoms.filter(draw(_units(atoms), self.seed, "testing") < evening_rates(atoms, self._share(LESSONS)))

    def in_fusion(self, atoms: pl.DataFrame) -> pl.Series:
        """The atoms whose embeddings the fused model learns from."""
        return draw(atoms["aui"], self.seed, "training") < evening_rates(atoms, self._embedded(atoms))

    def ngram_rates(self, atoms: pl.DataFrame) -> NDArray[np.float64]:
        """Each atom's chance of being in an epoch of the n-grams."""
        return evening_rates(atoms, 2 * self._embedded(atoms))

    def embeds_all(self, release: Release) -> bool:
        return self.sample == 1 or release.manifest["atoms"] <= self._share(EMBEDDED)

    def folds(self, atoms: pl.DataFrame) -> int:
        """A small release is imitated several times over, or it would give the rankers too few lessons."""
        held_out = (HELD_OUT_CONCEPTS + HELD_OUT_ATOMS) * len(atoms)
        return int(np.clip(self._share(LESSONS) / held_out, 1, MOST_FOLDS))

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

    def imitated_new(self, atoms: pl.DataFrame, fold: int = 0) -> pl.Series:
        """Atoms to treat as the next release: whole concepts, single atoms of kept ones, and whole sources."""
        if fold:
            return replace(self, seed=self.seed + fold).imitated_new(atoms)
        lots = atoms.select("concept", lot=draw(atoms["aui"], self.seed, "atom"))
        lot = pl.col("lot")
        single = lots.select((lot < HELD_OUT_ATOMS) & (lot < lot.max().over("concept"))).to_series()
        concept = draw(atoms["concept"], self.seed, "concept") < HELD_OUT_CONCEPTS
        return single | concept | atoms["source"].is_in(self._small_sources(atoms))

    def _small_sources(self, atoms: pl.DataFrame) -> list[str]:
        sizes = atoms["source"].value_counts()
        chosen, room = [], HELD_OUT_SOURCES * len(atoms)
        for source, size in sizes.sort(draw(sizes["source"], self.seed, "source")).rows():
            if size <= room:
                chosen.append(source)
                room -= size
        return chosen

    def _embedded(self, atoms: pl.DataFrame) -> float:
        return self._share(max(EMBEDDED, len(atoms) / 3))

    def _share(self, atoms: float) -> float:
        return float(atoms * self.sample**0.5)

    def _uniform(self, keys: pl.Series, purpose: str) -> pl.Series:
        return draw(keys, self.seed, purpose) < max(self.sample, SMALL_SET / max(len(keys), 1))


def evening_rates(atoms: pl.DataFrame, wanted: float) -> NDArray[np.float64]:
    """Chances that keep about `wanted` atoms, and of each source, node and group by the square root of its size.

    The next release, or another user's terms, will not have this one's mix, so its largest kinds count for less.
    """
    kind = "source", "hierarchy", "group"
    sizes = atoms.group_by(kind).len()["len"].sort().to_numpy().astype(float)
    if wanted >= len(atoms):
        return np.ones(len(atoms))
    # Small kinds are kept whole, and the others share what is left.
    factor = ((wanted - sizes.cumsum() + sizes) / np.sqrt(sizes)[::-1].cumsum()[::-1]).max()
    return np.asarray(np.minimum(factor / np.sqrt(atoms.select(pl.len().over(kind)).to_series().to_numpy()), 1))


def _units(atoms: pl.DataFrame) -> pl.Series:
    return atoms.select(pl.coalesce(pl.concat_str("source", "source_concept", separator="|"), "aui")).to_series()
