"""The heuristic waterfall: each atom takes its group from the first of seven steps that can give one."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.groups.counts import FEATURES, Keys, Table, count
from atomsense.groups.gibberish import LetterModel, letter_gains, some_words
from atomsense.groups.paper.settings import WaterfallSettings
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


def as_written(terms: pl.DataFrame) -> pl.DataFrame:
    """The paper's spelling: the exact name, and n-grams of whatever stands between spaces, in lower case."""
    lower = pl.col("name").str.to_lowercase()
    return terms.with_columns(cased="name", folded=lower, words=lower)


def fit_waterfall(atoms: pl.DataFrame, settings: WaterfallSettings, out: Path) -> None:
    atoms = as_written(atoms)
    with stored(out, KIND, settings=asdict(settings)) as (folder, _):
        tables = count(COUNTED, atoms, group_numbers(atoms["group"]))
        for feature, table in tables.items():
            table.save(folder, f"{feature}.")
        # Hashes cannot be read back, so the parentheses that `rules` lists are also kept as text.
        keys = FEATURES["parenthesis"](atoms)
        total = tables["parenthesis"].look_up(keys.hashes).total
        common = sorted(set(keys.texts(np.flatnonzero(total >= settings.min_support.parenthesis))))
        pl.DataFrame({"key": common}, {"key": pl.String}).write_parquet(folder / "parenthesis.parquet")
        np.save(folder / "letters.npy", letter_gains(some_words(atoms["words"])))


class Waterfall:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.settings = read_manifest(folder, KIND)["settings"]
        self.order: list[int] = self.settings["order"]
        self.tables = {feature: Table.open(folder, f"{feature}.") for feature in COUNTED}
        self.letters = LetterModel(np.load(folder / "letters.npy"), self.tables["word"])

    def predict(self, terms: pl.DataFrame) -> pl.DataFrame:
        """`group`, `step`, `grounds` and `evidence` for each of some tidy, named terms."""
        words = pl.col("name").str.count_matches(" ", literal=True) + 1
        left = as_written(terms.select("name", "source", "source_concept", length=words)).with_row_index("row")
        answers = []
        for step in self.order:
            features, fewest_words = VOTING_STEPS.get(step) or ([SURE_STEPS[step]], 1)
            for feature in features:
                eligible = left.filter(pl.col("length") >= fewest_words)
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
        table = self._trusted(
            "parenthesis", Keys(np.arange(len(texts)), hashes(texts), lambda rows: texts[rows].to_list())
        )
        parts = pl.col("key").str.extract_groups(r"^(?<source>.*?) (?<parenthesis>\([^()]+\))$").struct.unnest()
        rules = table.select(parts, "group", atoms="total", share=SHARE)
        return rules.sort("source", "atoms", "parenthesis", descending=[False, True, False])

    def _trusted(self, feature: str, keys: Keys) -> pl.DataFrame:
        """The keys that are common enough, and nearly always of one group."""
        counts = self.tables[feature].look_up(keys.hashes)
        total = counts.total[counts.key]
        kept = (counts.atoms / total >= self.settings["threshold"]) & (total >= self.settings["min_support"][feature])
        chosen = counts.key[kept]
        return pl.DataFrame(
            {
                "row": keys.rows[chosen],
                "key": pl.Series(keys.texts(chosen), dtype=pl.String),
                "group": pl.Series(GROUPS).gather(counts.label[kept]),
                "atoms": counts.atoms[kept].astype(np.uint32),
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
        voters = "source"
        grounds = pl.lit("source alone")
        if feature != "source":
            scores += self._shares("source", terms)[0] * scores.any(1, keepdims=True)
            voters = f"{feature}s and source"
            grounds = pl.lit("n-grams")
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
        counts = self.tables[feature].look_up(keys.hashes)
        shares = counts.by_term(1 / np.maximum(counts.total, 1), keys.rows, len(terms), len(GROUPS))
        return shares, np.bincount(keys.rows, counts.total == 0, len(terms))
