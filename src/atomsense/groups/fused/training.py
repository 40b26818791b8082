"""Fit the fused model of one release, and judge it on the atoms that its experts did not see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from atomsense.encoders.encoders import Encoders
from atomsense.groups.fused.embedded import EmbeddingExperts
from atomsense.groups.fused.lessons import Lessons, lessons_from
from atomsense.groups.fused.lexical import LexicalExperts
from atomsense.groups.fused.model import Experts, Fusion
from atomsense.learning.splits import Sampling
from atomsense.release.semantic_types import GROUP_OF_TYPE
from atomsense.text.draws import draw

# Held-out atoms are seldom known by name, but users' terms often are. So some known names are taught too.
KNOWN_NAMES, FEWEST_KNOWN_NAMES = 0.04, 10
REAL_PAIR = -1
# Held-out atoms favour concepts with many names, which are easier than those that a next release brings. A ranker
# can allow for that where it sees the synonyms. Elsewhere, a concept counts by the square root of its size.
WEIGHT = pl.when(pl.col("source_concept").is_null()).then(pl.len().over("concept") ** -0.5).otherwise(1.0)


@dataclass(frozen=True)
class Exam:
    """Experts, and atoms that are new to them, with a `weight`. `fold` is an imitated release's, or `REAL_PAIR`."""

    fold: int
    experts: Experts
    atoms: pl.DataFrame


class Training:
    def __init__(self, atoms: pl.DataFrame, encoders: Encoders, sampling: Sampling, real_pair: Exam | None) -> None:
        self.sampling, self._encoders = sampling, encoders
        self._atoms = with_one_type(atoms).with_columns(embedded=sampling.in_fusion(atoms), weight=WEIGHT)
        self.exams = [*self._imitations(), *filter(None, [real_pair])]

    @cached_property
    def experts(self) -> Experts:
        return self._fit(self._atoms)

    @cached_property
    def lessons(self) -> tuple[Lessons, Lessons]:
        """On groups and on types."""
        sampling, seed = self.sampling, self.sampling.seed
        taught = [(exam.experts, sampling.for_lessons(exam.atoms)) for exam in self.exams]
        known = self._atoms.filter("embedded", ~sampling.imitated_new(self._atoms))
        wanted = max(FEWEST_KNOWN_NAMES, int(KNOWN_NAMES * sum(len(atoms) for _, atoms in taught)))
        known = known[draw(known["aui"], seed, "known").arg_sort().head(wanted)]
        known = known.with_columns(concept=pl.lit(None, pl.String), weight=1.0)
        parts = [lessons_from(experts, atoms, seed) for experts, atoms in taught if len(atoms)]
        parts.append(lessons_from(self.experts, known, seed, bare=True))
        of_groups, of_types = (Lessons.joined(list(kind)) for kind in zip(*parts, strict=True))
        return of_groups, of_types

    def fusion(self) -> Fusion:
        of_groups, of_types = self.lessons
        return Fusion(self.experts, of_groups.ranker(self.sampling.seed), of_types.ranker(self.sampling.seed, True))

    def held_out(self) -> pl.DataFrame:
        """Outcomes on a sample of each exam. Each half of the concepts is judged by rankers that the other taught."""
        sampling, found = self.sampling, []
        for half in (True, False):
            taught = sampling.in_first_half(self.lessons[0].cases).ne_missing(half).to_numpy()
            of_groups, of_types = (lessons[taught] for lessons in self.lessons)
            rankers = of_groups.ranker(sampling.seed), of_types.ranker(sampling.seed, several=True)
            for exam in self.exams:
                atoms = sampling.for_judging(exam.atoms)
                outcomes = Fusion(exam.experts, *rankers).outcomes(atoms.filter(sampling.in_first_half(atoms) == half))
                found.append(outcomes.with_columns(fold=exam.fold))
        return pl.concat(found)

    def _imitations(self) -> list[Exam]:
        exams = []
        for fold in range(self.sampling.folds(self._atoms)):
            held = self.sampling.imitated_new(self._atoms, fold)
            if not fold or 0 < held.sum() < len(held) - 1:
                exams.append(Exam(fold, self._fit(self._atoms.filter(~held)), self._atoms.filter(held)))
        return exams

    def _fit(self, atoms: pl.DataFrame) -> Experts:
        seed = self.sampling.seed
        lexical = LexicalExperts.fit(atoms, self.sampling.ngram_rates(atoms), seed)
        return Experts(lexical, EmbeddingExperts.fit(atoms.filter("embedded"), self._encoders, seed), self._encoders)


def with_one_type(atoms: pl.DataFrame) -> pl.DataFrame:
    """Where a concept has several types in its group, its atoms take turns."""
    listed = atoms.select("group", "types").with_row_index("row").explode("types")
    own = listed.filter(pl.col("types").replace_strict(GROUP_OF_TYPE) == pl.col("group"))
    sizes = np.bincount(own["row"].to_numpy(), minlength=len(atoms))
    return atoms.with_columns(type=own["types"].gather(sizes.cumsum() - sizes + np.arange(len(atoms)) % sizes))
