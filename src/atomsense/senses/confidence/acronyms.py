"""What an acronym means where its text does not say, which may be none of the senses that anyone lists.

Senses come from the release, from the corpus's own definitions, and from common names with those initials. A ranker
learns to weigh them on held-back documents whose authors' definitions have been taken out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from atomsense.learning.ranker import Features, Ranker
from atomsense.senses.choices import Floats, probabilities
from atomsense.senses.finding.overlaps import by_text, long_forms
from atomsense.senses.index import Index
from atomsense.senses.mentions import Kind, Mention, Term
from atomsense.senses.questions import Questions
from atomsense.senses.signals import Signals
from atomsense.text.abbreviations import Definition, initials
from atomsense.text.draws import draw
from atomsense.text.normalising import LONGEST_ACRONYM, case_mark, singular
from atomsense.text.reading import Batch

MOST_DEFINED = 6
MOST_BY_INITIALS = 3
MIN_TEXTS = 4
SELDOM_DEFINED = 0.3
FEATURES = (
    *("by_context", "cloze", "profile", "frequency", "in_capitals", "commonness"),
    *("defined", "defined_otherwise", "spelt_out", "codes", "senses", "defined_share"),
    *("main_name", "gene", "disorder", "named_in_text", "letters", "in_release"),
)
UNKNOWN = -1  # the sense of a long form that names no concept
SCHEMA = {"short": pl.String, "sense": pl.Int64, "defined": pl.Float64, "spelt_out": pl.Float64}

Defined = tuple[Definition, Term | None]


class Use(NamedTuple):
    """In how many texts an acronym is defined as a sense, and in how many a name with its initials has that sense."""

    defined: float = 0
    spelt_out: float = 0


def defined_acronyms(batch: Batch, found: Iterable[Mention]) -> list[list[Defined]]:
    """Each text's definitions of acronyms, with the term of the long form."""
    mentions = by_text(found)
    return [
        [
            (definition, long.term if long else None)
            for definition, long in zip(read.definitions, long_forms(read.definitions, mentions[text]), strict=True)
            if definition.short.isalpha() and case_mark(definition.short)
        ]
        for text, read in enumerate(batch.readings)
    ]


def meaning(term: Term | None) -> list[int]:
    """The likely senses of a long form, best first."""
    if term is None or term.kind == Kind.ACRONYM:
        return []
    return [
        concept for prior, concept in sorted(zip(term.priors, term.concepts, strict=True), reverse=True) if prior > 0.5
    ]


def acronym_table(defined: Iterable[Defined], names: Counter[Term]) -> pl.DataFrame:
    """`names` counts the texts that spell out each term of several words."""
    rows = [(singular(found.short), (meaning(term) or [UNKNOWN])[0], 1, 0) for found, term in defined]
    rows += [
        (initials(term.wording).upper(), sense, 0, texts)
        for term, texts in names.items()
        for sense in meaning(term)[:1]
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
    pieces = []
    done = 0
    size = 0
    meanings = {}
    for definition, term in defined:
        start, end = definition.whole
        if start >= done and text[end - 1] == ")":
            pieces += [text[done:start], definition.short]
            size += start - done + len(definition.short)
            meanings[size - len(definition.short), size] = meaning(term)
            done = end
    return "".join([*pieces, text[done:]]), meanings


def untrained_ranker(prior: float) -> Ranker:
    """One that gives each sense its probability by context, times the `prior` that any is right."""
    return Ranker.linear([name == "by_context" for name in FEATURES], bias=np.log(prior / (1 - prior)))


class Acronyms:
    def __init__(self, table: pl.DataFrame, index: Index) -> None:
        """A sense that the `index` lacks counts among the definitions all the same."""
        sense_of = np.full(index.graph.size + 1, UNKNOWN)  # by node; the last is for UNKNOWN itself
        sense_of[index.nodes[index.nodes >= 0]] = np.flatnonzero(index.nodes >= 0)
        self._uses: dict[str, dict[int, Use]] = defaultdict(dict)
        self._defined: dict[str, float] = defaultdict(float)
        for short, sense, *counts in table.with_columns(sense=sense_of[table["sense"].to_numpy()]).iter_rows():
            self._defined[short] += counts[0]
            if sense != UNKNOWN:
                self._uses[short][sense] = Use(*counts)

    @classmethod
    def open(cls, folder: Path, index: Index) -> "Acronyms":
        return cls(pl.read_parquet(folder / "acronyms.parquet", glob=False), index)

    def senses(self, short: str) -> list[int]:
        return list(self._uses.get(short, ()))

    def features(self, signals: Signals, scores: Floats, terms: Sequence[Term]) -> Features:
        """The `FEATURES` of each candidate of each question. `terms` are the questions' own."""
        questions, vocabulary = signals.questions, signals.knowledge.vocabulary
        question, concepts = questions.options
        senses = [sense for term in terms for sense in term.senses]
        uses = [self._uses.get(term.wording, {}).get(sense.concept, Use()) for term in terms for sense in term.senses]
        defined, spelt_out = np.array(uses, float).reshape(-1, 2).T
        all_defined = np.array([self._defined.get(term.wording, 0) for term in terms], float)[question]
        codes = np.array([sense.codes for sense in senses])
        groups = signals.knowledge.index.concepts["group"].gather(concepts).to_numpy()
        words = vocabulary.ids([term.wording.lower() for term in terms])[question]
        in_capitals = np.ones(len(words))
        commonness = np.zeros(len(words))
        in_capitals[words >= 0] = vocabulary.capitals[words[words >= 0]]
        commonness[words >= 0] = np.log1p(1e4 / np.exp(vocabulary.idf[words[words >= 0]]))
        columns = {
            "by_context": np.log(probabilities(question, scores) + 1e-9),
            "cloze": signals.cloze,
            "profile": signals.profile,
            "frequency": signals.frequency,
            "in_capitals": in_capitals,
            "commonness": commonness,
            "defined": np.log1p(defined),
            "defined_otherwise": np.log1p(all_defined - defined),
            "spelt_out": np.log1p(spelt_out),
            "codes": np.log1p(codes),
            "senses": np.log1p(np.bincount(question))[question],
            "defined_share": defined / (all_defined + 1),
            "main_name": np.array([sense.main for sense in senses]),
            "gene": (codes > 0) & (groups == "GENE"),
            "disorder": (codes > 0) & (groups == "DISO"),
            "named_in_text": _is_named(questions),
            "letters": np.array([min(len(term.wording), 4) for term in terms])[question],
            "in_release": codes > 0,
        }
        return np.stack([columns[name] for name in FEATURES], 1, dtype=float)


def _is_named(questions: Questions) -> Features:
    """Whether the text of each candidate also has one of its names in full."""
    named = {
        (mention.text, sense.concept)
        for mention in questions.tagged.mentions
        if mention.term.kind != Kind.ACRONYM
        for sense in mention.term.senses
    }
    question, concepts = questions.options
    return np.array(
        [pair in named for pair in zip(questions.places[question, 0].tolist(), concepts.tolist(), strict=True)]
    )
