"""The heuristic waterfall: each atom takes its group from the first of seven steps that can give one."""

from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path

import polars as pl

from atomsense.groups.counts import FEATURES, count, look_up, words
from atomsense.groups.spelling import Spelling
from atomsense.progress import progress
from atomsense.storage import read_manifest, stored

KIND = "waterfall"
# Steps 1 to 5 each trust one feature, when it is nearly always of one group.
SURE_STEPS = {1: "source", 2: "source_concept", 3: "name", 4: "trigram", 5: "parenthesis"}
# Steps 6 and 7 add up shares of groups. Each lists the features that it tries in turn, and its fewest words.
VOTING_STEPS = {6: (("trigram", "word", "source"), 3), 7: (("bigram", "word", "source"), 1)}
STEP_NAMES = SURE_STEPS | {6: "trigram vote", 7: "bigram vote"}
LAST_RESORT = "DISO"
# What an answer rests on. One step's votes range from nearly sure to a guess, and calibration tells them apart.
GROUNDS = pl.Enum([*SURE_STEPS.values(), "n-grams", "all words", "some words", "source alone", "nothing"])

SHARE = pl.col("atoms") / pl.col("total")


@dataclass(frozen=True)
class MinSupport:
    """The fewest training atoms that a step's key must occur in."""

    source: int = 20
    source_concept: int = 1
    name: int = 1
    trigram: int = 3
    parenthesis: int = 5


@dataclass(frozen=True)
class WaterfallSettings:
    threshold: float = 0.95
    min_support: MinSupport = field(default_factory=MinSupport)
    order: tuple[int, ...] = tuple(STEP_NAMES)

    def __post_init__(self) -> None:
        if not 0.5 < self.threshold <= 1:
            raise ValueError("threshold must be above 0.5 and at most 1")
        if len(STEP_NAMES.keys() & self.order) != len(self.order):
            raise ValueError("order must list steps from 1 to 7, each at most once")


def fit_waterfall(atoms: pl.DataFrame, settings: WaterfallSettings, out: Path) -> None:
    with (
        stored(out, KIND, settings=asdict(settings)) as (folder, _),
        progress("Counting for the waterfall", len(FEATURES)) as advance,
    ):
        for feature in FEATURES:
            count(feature, atoms).write_parquet(folder / f"{feature}.parquet")
            advance(1)


class Waterfall:
    def __init__(self, folder: Path) -> None:
        self.settings = read_manifest(folder, KIND)["settings"]
        self.order: list[int] = self.settings["order"]
        self._table = cache(lambda name: pl.read_parquet(folder / f"{name}.parquet", glob=False).rechunk())

    def predict(self, terms: pl.DataFrame) -> pl.DataFrame:
        """`group`, `step`, `grounds` and `evidence` for each of some tidy, named terms."""
        left = terms.with_row_index("row")
        answers = []
        for step in self.order:
            features, fewest_words = VOTING_STEPS.get(step) or ([SURE_STEPS[step]], 1)
            for feature in features:
                eligible = left.filter(words(pl.col("name")).list.len() >= fewest_words)
                found = self._sure(feature, eligible) if step in SURE_STEPS else self._vote(feature, eligible)
                answers.append(found.with_columns(step=step))
                left = left.join(found, on="row", how="anti", maintain_order="left")
        fallback = {"group": LAST_RESORT, "grounds": "nothing", "why": "no step could decide", "step": 7}
        answers.append(left.select("row", *(pl.lit(value).alias(name) for name, value in fallback.items())))
        answered = pl.concat(answers, how="vertical_relaxed").sort("row")
        return answered.select(
            pl.col("group").cast(pl.String),
            "step",
            pl.col("grounds").cast(GROUNDS),
            evidence=pl.format("step {}: {}", "step", "why"),
        )

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling(self._table("word")["key"])

    def rules(self) -> pl.DataFrame:
        """Step 5's mined rules, by source and with the best supported first."""
        table = self._table("parenthesis").with_columns(total=pl.sum("atoms").over("key"))
        parts = pl.col("key").str.extract_groups(r"^(?<source>.*?) (?<parenthesis>\([^()]+\))$").struct.unnest()
        rules = table.filter(self._trusted("parenthesis")).select(parts, "group", atoms="total", share=SHARE)
        return rules.sort("source", "atoms", "parenthesis", descending=[False, True, False])

    def _trusted(self, feature: str) -> pl.Expr:
        return SHARE.ge(self.settings["threshold"]) & pl.col("total").ge(self.settings["min_support"][feature])

    def _sure(self, feature: str, terms: pl.DataFrame) -> pl.DataFrame:
        """Where a term's keys disagree, the purest wins, and then the commonest."""
        matches = look_up(feature, self._table(feature), terms).filter(self._trusted(feature))
        best = matches.sort(SHARE, "total", "key", descending=True).unique("row", keep="first")
        why = feature.replace("_", " ") + " '{}' is {} in {} of {} atoms"
        return best.select(
            "row", "group", grounds=pl.lit(feature), why=pl.format(why, "key", "group", "atoms", "total")
        )

    def _vote(self, feature: str, terms: pl.DataFrame) -> pl.DataFrame:
        """Add the source's shares to those of the known keys, if there are any. A tie decides nothing."""
        votes = look_up(feature, self._table(feature), terms)
        voters, grounds = "source", pl.lit("source alone")
        if feature != "source":
            known = terms.join(votes.group_by("row").agg(keys=pl.n_unique("key")), on="row")
            votes = pl.concat([votes, look_up("source", self._table("source"), known)])
            voters, grounds = f"{feature}s and source", pl.lit("n-grams")
        if feature == "word":
            wholly = known.filter(pl.col("keys") == words(pl.col("name")).list.n_unique())["row"].implode()
            grounds = pl.when(pl.col("row").is_in(wholly)).then(pl.lit("all words")).otherwise(pl.lit("some words"))
        score = pl.col("score")
        # Rounding keeps the order of a sum from breaking a tie.
        scores = votes.group_by("row", "group").agg(score=SHARE.sum().round(9))
        top = scores.with_columns(total=score.sum().over("row")).filter(score == score.max().over("row"))
        why = pl.format(f"{{}} scores {{}} of {{}} from {voters}", "group", score.round(2), pl.col("total").round(2))
        return top.filter(pl.len().over("row") == 1).select("row", "group", grounds=grounds, why=why)
