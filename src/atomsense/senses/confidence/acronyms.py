"""What an acronym means where its text does not say, which may be none of the senses that anyone lists.

Senses come from the release, from the corpus's own definitions, and from common names with those initials. A ranker
learns to weigh them on held-back documents whose authors' definitions have been taken out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import log1p
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from atomsense.learning.ranker import LAYERS, Features, Ranker, Weights
from atomsense.senses.choices import Floats, probabilities
from atomsense.senses.concepts import Selection
from atomsense.senses.signals import Signals
from atomsense.senses.tagger.abbreviations import Definition, initials
from atomsense.senses.tagger.mentions import Batch, Kind, Mention, Term, long_forms
from atomsense.senses.tagger.tokens import LONGEST_ACRONYM, case_mark, singular
from atomsense.text.draws import draw

MOST_DEFINED, MOST_BY_INITIALS, MIN_TEXTS = 6, 3, 4
SELDOM_DEFINED = 0.3
FEATURES = 18
UNKNOWN = -1  # the sense of a long form that names no concept
SCHEMA = {"short": pl.String, "sense": pl.Int64, "defined": pl.Float64, "spelt_out": pl.Float64}

Defined = tuple[Definition, Term | None]


class Use(NamedTuple):
    """In how many texts an acronym is defined as a sense, and in how many a name with its initials has that sense."""

    defined: float = 0
    spelt_out: float = 0


def defined_acronyms(batch: Batch, found: Iterable[Mention]) -> list[list[Defined]]:
    """Each text's definitions of acronyms, with the term of the long form."""
    by_text = defaultdict(list)
    for mention in found:
        by_text[mention.text].append(mention)
    return [
        [
            (definition, long.term if long else None)
            for definition, long in zip(definitions, long_forms(definitions, by_text[text]), strict=True)
            if definition.short.isalpha() and case_mark(definition.short)
        ]
        for text, definitions in enumerate(batch.definitions)
    ]


def meaning(term: Term | None) -> list[int]:
    """The senses of a long form that are trusted, best first."""
    ranked = sorted(zip(term.trust, term.concepts, strict=True), reverse=True) if term else []
    return [concept for trust, concept in ranked if trust > 0.5 and term and term.kind != Kind.ACRONYM]


def acronym_table(defined: Iterable[Defined], names: Counter[Term]) -> pl.DataFrame:
    """`names` counts the texts that spell out each term of several words."""
    rows = [(singular(found.short), (meaning(term) or [UNKNOWN])[0], 1, 0) for found, term in defined]
    rows += [
        (initials(term.key).upper(), sense, 0, texts) for term, texts in names.items() for sense in meaning(term)[:1]
    ]
    table = pl.DataFrame(rows, SCHEMA, orient="row").group_by("short", "sense").sum().sort("short", "sense")

    def is_among_first(column: str, most: int, least: int) -> pl.Expr:
        return (pl.col(column).rank("ordinal", descending=True).over("short") <= most) & (pl.col(column) >= least)

    return table.filter(
        is_among_first("defined", MOST_DEFINED, 1) | is_among_first("spelt_out", MOST_BY_INITIALS, MIN_TEXTS),
        pl.col("short").str.len_chars().is_between(2, LONGEST_ACRONYM),
    )


def seldom_defined(table: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The table as if the usual senses of some acronyms had hardly been defined, for the ranker to learn from.

    That is how the commonest acronyms look: authors take them as known, and benchmarks withhold their definitions.
    """
    chosen = (draw(table["short"], seed, "seldom defined") < SELDOM_DEFINED) & (table["sense"] != UNKNOWN)
    defined = pl.col("defined")
    thinned = table.with_columns(defined=pl.when(chosen, defined > 1).then(defined // 10).otherwise(defined))
    return thinned.filter((defined > 0) | (pl.col("spelt_out") >= MIN_TEXTS))


def without_definitions(text: str, defined: Sequence[Defined]) -> tuple[str, dict[tuple[int, int], list[int]]]:
    """The text with each definition cut down to its acronym, and what that means there."""
    pieces, done, size, meanings = [], 0, 0, {}
    for definition, term in defined:
        start, end = definition.whole
        if start >= done and text[end - 1] == ")":
            pieces += [text[done:start], definition.short]
            size += start - done + len(definition.short)
            meanings[size - len(definition.short), size], done = meaning(term), end
    return "".join([*pieces, text[done:]]), meanings


def untrained_ranker(trust: float) -> Ranker:
    """One that gives each sense its probability by context, times the chance that any is right."""
    shapes = (1, FEATURES), (1, 1), (1, 1), (1, 1), (1, FEATURES)
    weights: Weights = {f"{layer}.weight": np.zeros(shape) for layer, shape in zip(LAYERS, shapes, strict=True)}
    weights |= {f"{layer}.bias": np.zeros(1) for layer in LAYERS}
    weights["direct.weight"][0, 0], weights["direct.bias"][0] = 1, np.log(trust / (1 - trust))
    return Ranker(weights | {"centre": np.zeros(FEATURES), "scale": np.ones(FEATURES), "ceiling": np.array(1.0)})


class Acronyms:
    def __init__(self, table: pl.DataFrame) -> None:
        self._uses: dict[str, dict[int, Use]] = {}
        for short, sense, *counts in table.iter_rows():
            self._uses.setdefault(short, {})[sense] = Use(*counts)

    @classmethod
    def open(cls, folder: Path) -> "Acronyms":
        return cls(pl.read_parquet(folder / "acronyms.parquet", glob=False))

    def senses(self, short: str) -> list[int]:
        return [sense for sense in self._uses.get(short, ()) if sense != UNKNOWN]

    def features(self, signals: Signals, scores: Floats, terms: Sequence[Term], selection: Selection) -> Features:
        """A row for each candidate of each question. `terms` are the questions' own."""
        questions, vocabulary = signals.questions, signals.knowledge.vocabulary
        question = questions.options[0]
        named = defaultdict(set)
        for mention in questions.tagged.mentions:
            if mention.term.kind != Kind.ACRONYM:
                named[mention.text].update(mention.term.concepts)
        rows = [
            row
            for term, text in zip(terms, questions.places[:, 0].tolist(), strict=True)
            for row in self._counted(term, named[text], selection)
        ]
        word = vocabulary.ids([term.key.lower() for term in terms])
        written = np.tile([1.0, 0.0], (len(terms), 1))  # the word's share of capitals, and how common it is
        known = word[word >= 0]
        written[word >= 0] = np.column_stack(
            [vocabulary.capitals[known], np.log1p(1e4 / np.exp(vocabulary.idf[known]))]
        )
        context = np.log(probabilities(question, scores) + 1e-9), signals.cloze, signals.profile, signals.frequency
        return np.column_stack([*context, written[question], np.array(rows, float)])

    def _counted(self, term: Term, named: set[int], selection: Selection) -> Iterator[tuple[float, ...]]:
        uses = self._uses.get(term.key, {})
        total = sum(use.defined for use in uses.values())
        for sense in term.senses:
            defined, spelt_out = uses.get(sense.concept, Use())
            group = selection.group(sense.concept)
            yield (
                *map(log1p, (defined, total - defined, spelt_out, sense.sources, len(term.senses))),
                defined / (total + 1),
                sense.main,
                sense.sources > 0 and group == "GENE",
                sense.sources > 0 and group == "DISO",
                sense.concept in named,
                min(len(term.key), 4),
                sense.sources > 0,
            )
