"""Is the candidate significantly worse than the champion, and which answers would change?"""

import polars as pl

from atomsense.groups.methods import Method
from atomsense.learning.metrics import holm, mcnemar_one_sided
from atomsense.pipeline.promotion import scoring
from atomsense.pipeline.promotion.record import Version
from atomsense.pipeline.promotion.scoring import CONCEPTS, FLAGS, GROUPS, KINDS, MENTIONS, SENSES, TABLE_OF, TYPES
from atomsense.pipeline.promotion.settings import Gates
from atomsense.pipeline.promotion.verdict import Changes, Gate

OVERALL = "overall"
EXAMPLES = 3  # each of answers that become wrong, and that become right
# These labels mean the same in every release, so the champion's own record can judge the candidate too.
LASTING_LABELS = (GROUPS, TYPES, FLAGS)


def compare(candidate: pl.DataFrame, champion: pl.DataFrame, gates: Gates, by: str | None = "group") -> pl.DataFrame:
    """A row for all shared cases, and for each part `by` some column that has enough of them.

    Synonyms fail together, so each concept is one trial of McNemar's test, won by the model with more of it right.
    """
    both = candidate.join(champion.select("case", held="right"), on="case")
    both = both.with_columns(part=by or pl.lit(None, pl.String))
    large = both.drop_nulls("part").filter(pl.len().over("part") >= gates.min_group_size)
    by_concept = (
        pl.concat([both.with_columns(part=pl.lit(OVERALL)), large])
        .group_by("part", "concept")
        .agg(pl.len(), pl.col("right", "held").sum())
    )
    right = pl.col("right")
    held = pl.col("held")
    cases = pl.sum("len")
    table = by_concept.group_by("part").agg(
        cases=cases,
        candidate=right.sum() / cases,
        champion=held.sum() / cases,
        won=(right > held).sum(),
        lost=(right < held).sum(),
    )
    table = table.sort(pl.col("part") != OVERALL, "part")
    table = table.with_columns(p=holm([mcnemar_one_sided(*pair) for pair in table.select("won", "lost").rows()]))
    drop = pl.col("champion") - pl.col("candidate")
    return table.with_columns(worse=(pl.col("p") < gates.significance) & (drop >= gates.min_drop))


def changes(kind: str, candidate: pl.DataFrame, champion: pl.DataFrame, names: pl.DataFrame | None = None) -> Changes:
    """`names` has the `name` of a `concept`, for the examples."""
    both = candidate.join(champion.select("case", before="answer", held="right"), on="case")
    changed = both.filter(pl.col("answer").ne_missing(pl.col("before"))).sort("confidence", "case", descending=True)
    better = pl.col("right") & ~pl.col("held")
    worse = pl.col("held") & ~pl.col("right")
    distinct = changed.unique("concept", keep="first", maintain_order=True)
    examples = pl.concat([distinct.filter(worse).head(EXAMPLES), distinct.filter(better).head(EXAMPLES)])
    counts = len(both), len(changed), len(changed.filter(better)), len(changed.filter(worse))
    rows = examples.select("shown", "truth", "before", "answer", "right").to_dicts()
    wanted = [concept for row in rows for concept in (*row["truth"], row["before"], row["answer"]) if concept]
    named = (
        {} if names is None else dict(names.filter(pl.col("concept").is_in(wanted)).select("concept", "name").rows())
    )
    return Changes(kind, *counts, rows, named)


class Comparison:
    """Both models on the candidate's cases. The champion is judged on none that it was trained on."""

    def __init__(self, candidate: Version, champion: Version, limits: Gates) -> None:
        self.candidate = candidate
        self.champion = champion
        self.limits = limits
        self.changes: list[Changes] = []
        self._scored: dict[str, pl.DataFrame] = {}

    def gate(self, name: str, kind: str) -> Gate:
        ours = self.candidate.answers.filter(kind=kind)
        if ours.is_empty():
            return Gate.not_measured(name, "there are no labelled cases")
        # A model of atomsense 0.1 has only the paper's methods. One that has lost a part does not open at all.
        if kind in (TYPES, CONCEPTS) and Method.FUSED not in self.champion.model.methods:
            return Gate.not_measured(name, f"the champion was not trained to give {kind}")
        theirs = self._champions_answers(kind)
        self.changes.append(changes(kind, ours, theirs, self._concept_names(kind)))
        unseen = self._unseen(ours, kind)
        if unseen.is_empty():
            return Gate.not_measured(name, f"the champion was trained on all {len(ours):,} cases")

        is_main = kind == KINDS[self.candidate.name][0]
        table = compare(unseen, theirs, self.limits, "group" if is_main else None)
        figure = f"{_figures(table)} on {len(unseen):,} cases"
        if seen := len(ours) - len(unseen):
            figure += f", leaving out {seen:,} that the champion was trained on"
        advice = (
            f"Its {kind} are worse than the champion's. If you changed a setting, `dvc params diff` shows which. "
            "If not, see the changed answers, and the release's data checks."
        )
        earlier = self._by_the_champions_labels(ours, kind)
        if earlier is not None and earlier["worse"].any() and not table["worse"].any():
            figure += f"; by the champion's labels, {_figures(earlier)}"
            table = earlier
            advice = self._what_changed(kind, earlier)
        needed = f"no drop of {self.limits.min_drop:.1%} at p < {self.limits.significance:g}"
        return Gate.measured(name, not table["worse"].any(), figure, needed, advice)

    def _champions_answers(self, kind: str) -> pl.DataFrame:
        if (table := TABLE_OF[kind]) not in self._scored:
            self._scored[table] = scoring.score(self.champion.model, self.candidate.cases, table)
        return self._scored[table].filter(kind=kind)

    def _concept_names(self, kind: str) -> pl.DataFrame | None:
        if kind == CONCEPTS:
            return self.candidate.cases["vocabulary"]
        return self.champion.model.index.concepts if kind in (SENSES, MENTIONS) else None

    def _unseen(self, answers: pl.DataFrame, kind: str) -> pl.DataFrame:
        """A model that knows one atom of a concept can look the others up."""
        seen = self.champion.trained_on.join(answers, on="id", how="semi")["id"]
        is_seen = pl.col("id").is_in(seen.implode())
        return answers.filter(~(is_seen.any().over("concept") if kind in (GROUPS, TYPES, CONCEPTS) else is_seen))

    def _by_the_champions_labels(self, ours: pl.DataFrame, kind: str) -> pl.DataFrame | None:
        """A fault in the new release's data, or in the code, harms both models alike on the candidate's cases."""
        if kind not in LASTING_LABELS:
            return None
        then = self.champion.answers.filter(kind=kind)
        rejudged = ours.join(then.select("case", then="truth"), on="case").with_columns(right=scoring.is_right("then"))
        return compare(rejudged, then, self.limits, "source" if kind == GROUPS else None) if len(rejudged) else None

    def _what_changed(self, kind: str, table: pl.DataFrame) -> str:
        if kind == FLAGS:
            return "It gets flags wrong that the champion's code got right. See what changed in assertions/cues.toml."
        sources = ", ".join(table.filter("worse", pl.col("part") != OVERALL)["part"]) or "the release"
        return (
            f"The labels or the hierarchy of {sources} have probably changed since {self.champion}. "
            "Compare the two releases' MRSTY and MRHIER. If the change is meant, use --force with a --reason."
        )


def _figures(table: pl.DataFrame) -> str:
    """The overall figure, and each part that is worse."""
    shown = table.filter(pl.col("worse") | (pl.col("part") == OVERALL)).to_dicts()
    return "; ".join(
        f"{row['part']} {row['candidate']:.2%} against {row['champion']:.2%} (p {row['p']:.2g})" for row in shown
    )
