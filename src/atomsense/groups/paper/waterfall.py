"""The heuristic waterfall: each atom takes its group from the first of seven steps that can give one."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.groups.counts import FEATURES, Keys, Table, count, summed
from atomsense.groups.spelling import Spelling, letter_gains, some_words
from atomsense.release.semantic_types import GROUPS, group_numbers
from atomsense.runtime.storage import read_manifest, stored
from atomsense.text.hashing import hashes

KIND = "waterfall"
# Steps 1 to 5 each trust one feature, when it is nearly always of one group.
SURE_STEPS = {1: "source", 2: "source_concept", 3: "name", 4: "trigram", 5: "parenthesis"}
# Steps 6 and 7 add up shares of groups. Each lists the features that it tries in turn, and its fewest words.
VOTING_STEPS = {6: (("trigram", "word", "source"), 3), 7: (("bigram", "word", "source"), 1)}
STEP_NAMES = SURE_STEPS | {6: "trigram vote", 7: "bigram vote"}
COUNTED = ("parenthesis", "word", "bigram", "trigram", "name", "source_concept", "source")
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


def count_waterfall(atoms: pl.DataFrame) -> dict[str, Table]:
    return count(COUNTED, atoms, group_numbers(atoms["group"]))


def fit_waterfall(atoms: pl.DataFrame, settings: WaterfallSettings, out: Path) -> None:
    with stored(out, KIND, settings=asdict(settings)) as (folder, _):
        tables = count_waterfall(atoms)
        for feature, table in tables.items():
            table.save(folder, feature)
        # Hashes cannot be read back, so the parentheses that `rules` lists are also kept as text.
        keys = FEATURES["parenthesis"](atoms)
        total = tables["parenthesis"].look_up(keys.hashes, len(GROUPS)).sum(1)
        common = keys.texts(np.flatnonzero(total >= settings.min_support.parenthesis)).unique().sort()
        common.to_frame("key").rechunk().write_parquet(folder / "parenthesis.parquet")
        np.save(folder / "letters.npy", letter_gains(some_words(atoms["name"])))


class Waterfall:
    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder, KIND)
        self._folder, self.settings = folder, manifest["settings"]
        self.order: list[int] = self.settings["order"]
        self.tables, gains = _from_format_1(folder) if manifest["format"] == 1 else _open(folder)
        self.spelling = Spelling(gains, self.tables["word"])

    def predict(self, terms: pl.DataFrame) -> pl.DataFrame:
        """`group`, `step`, `grounds` and `evidence` for each of some tidy, named terms."""
        words = pl.col("name").str.count_matches(" ", literal=True) + 1
        left = terms.select("name", "source", "source_concept", words=words).with_row_index("row")
        answers = []
        for step in self.order:
            features, fewest_words = VOTING_STEPS.get(step) or ([SURE_STEPS[step]], 1)
            for feature in features:
                eligible = left.filter(pl.col("words") >= fewest_words)
                found = self._sure(feature, eligible) if step in SURE_STEPS else self._vote(feature, eligible)
                answers.append(found.with_columns(step=step))
                left = left.join(found, on="row", how="anti", maintain_order="left")
        fallback = {"group": LAST_RESORT, "grounds": "nothing", "why": "no step could decide", "step": 7}
        answers.append(left.select("row", *(pl.lit(value).alias(name) for name, value in fallback.items())))
        answered = pl.concat(answers, how="vertical_relaxed").sort("row")
        return answered.select(
            "group", "step", pl.col("grounds").cast(GROUNDS), evidence=pl.format("step {}: {}", "step", "why")
        )

    def rules(self) -> pl.DataFrame:
        """Step 5's mined rules, by source and with the best supported first."""
        texts = pl.read_parquet(self._folder / "parenthesis.parquet", columns=["key"], glob=False)["key"].unique()
        table = self._trusted("parenthesis", Keys(np.arange(len(texts)), hashes(texts), texts.gather))
        parts = pl.col("key").str.extract_groups(r"^(?<source>.*?) (?<parenthesis>\([^()]+\))$").struct.unnest()
        rules = table.select(parts, "group", atoms="total", share=SHARE)
        return rules.sort("source", "atoms", "parenthesis", descending=[False, True, False])

    def _trusted(self, feature: str, keys: Keys) -> pl.DataFrame:
        """The keys that are common enough, and nearly always of one group."""
        counts = self.tables[feature].look_up(keys.hashes, len(GROUPS)).tocoo()
        total = counts.sum(1)[counts.row]
        kept = (counts.data / total >= self.settings["threshold"]) & (total >= self.settings["min_support"][feature])
        chosen = counts.row[kept]
        return pl.DataFrame(
            {
                "row": keys.rows[chosen],
                "key": keys.texts(chosen),
                "group": pl.Series(GROUPS).gather(counts.col[kept]),
                "atoms": counts.data[kept].astype(np.uint32),
                "total": total[kept].astype(np.uint32),
            }
        )

    def _sure(self, feature: str, terms: pl.DataFrame) -> pl.DataFrame:
        """Where a term's keys disagree, the purest wins, and then the commonest."""
        best = self._trusted(feature, FEATURES[feature](terms))
        if best["row"].n_unique() < len(best):
            best = best.sort(SHARE, "total", "key", descending=True).unique("row", keep="first")
        why = pl.format(feature.replace("_", " ") + " '{}' is {} in {} of {} atoms", "key", "group", "atoms", "total")
        return best.select(terms["row"].gather(best["row"]), "group", grounds=pl.lit(feature), why=why)

    def _vote(self, feature: str, terms: pl.DataFrame) -> pl.DataFrame:
        """Add the source's shares to those of the known keys, if there are any. A tie decides nothing."""
        scores, unknown = self._shares(feature, terms)
        voters, grounds = "source", pl.lit("source alone")
        if feature != "source":
            scores += self._shares("source", terms)[0] * scores.any(1, keepdims=True)
            voters, grounds = f"{feature}s and source", pl.lit("n-grams")
        if feature == "word":
            grounds = pl.when("wholly").then(pl.lit("all words")).otherwise(pl.lit("some words"))
        scores = scores.round(9)  # keeps the order of a sum from breaking a tie
        top = terms.select(
            "row",
            group=pl.Series(GROUPS).gather(scores.argmax(1)),
            score=pl.Series(scores.max(1)).round(2),
            total=pl.Series(scores.sum(1)).round(2),
            wholly=unknown == 0,
        ).filter((scores == scores.max(1, keepdims=True)).sum(1) == 1)
        why = pl.format(f"{{}} scores {{}} of {{}} from {voters}", "group", "score", "total")
        return top.select("row", "group", grounds=grounds, why=why)

    def _shares(self, feature: str, terms: pl.DataFrame) -> tuple[NDArray[np.float64], NDArray[Any]]:
        """Each term's sum of shares by group, and how many of its keys are unknown."""
        keys = FEATURES[feature](terms)
        counts = self.tables[feature].look_up(keys.hashes, len(GROUPS))
        total = counts.sum(1)
        shares = summed(counts, 1 / np.maximum(total, 1), keys.rows, len(terms))
        return shares, np.bincount(keys.rows, total == 0, len(terms))


def _open(folder: Path) -> tuple[dict[str, Table], NDArray[np.float64]]:
    return {feature: Table.open(folder, feature) for feature in COUNTED}, np.load(folder / "letters.npy")


def _from_format_1(folder: Path) -> tuple[dict[str, Table], NDArray[np.float64]]:
    """Format 1 kept its keys as text, which is hashed on opening."""
    tables = {}
    for feature in COUNTED:
        rows = pl.read_parquet(folder / f"{feature}.parquet", glob=False)
        tables[feature] = Table.of_keys(rows["key"], group_numbers(rows["group"]), rows["atoms"].to_numpy())
    return tables, letter_gains(pl.read_parquet(folder / "word.parquet", glob=False)["key"])
