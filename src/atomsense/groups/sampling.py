"""Which atoms train, validate, calibrate and test. Every choice follows from ids and the seed alone."""

from dataclasses import dataclass

import polars as pl

from atomsense.draws import draw

RARE_GROUP = 5_000  # atoms; no group is thinned below this
SMALL_SET = 2_000  # rows; no test set or corpus is thinned below this
VALIDATION_SHARE = 0.2
HELD_OUT_CONCEPTS, HELD_OUT_ATOMS, HELD_OUT_SOURCES = 0.1, 0.05, 0.05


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
        unit = pl.coalesce(pl.concat_str("source", "source_concept", separator="|"), "aui")
        return atoms.filter(self._uniform(atoms.select(unit).to_series(), "testing"))

    def for_words(self, texts: pl.Series) -> pl.Series:
        """A uniform sample in random order, since word vectors learn badly from sorted text."""
        kept = texts.filter(self._uniform(texts, "words")).sort()
        return kept.gather(draw(kept, self.seed, "order").arg_sort())

    def in_validation(self, atoms: pl.DataFrame) -> pl.Series:
        """The 20 of the 80/20 split. It goes by concept, or synonyms would leak across it."""
        return draw(atoms["concept"], self.seed, "validation") < VALIDATION_SHARE

    def imitated_new(self, atoms: pl.DataFrame) -> pl.Series:
        """Atoms to treat as the next release: whole concepts, single atoms of kept ones, and whole sources."""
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

    def _uniform(self, keys: pl.Series, purpose: str) -> pl.Series:
        return draw(keys, self.seed, purpose) < max(self.sample, SMALL_SET / max(len(keys), 1))
