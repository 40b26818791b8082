"""Learn senses from text that nobody has labelled.

Unambiguous mentions teach each concept's contexts. In texts held back from that, the same kind of mention is given
rival senses, and these made-up ambiguities set the weights and so calibrate the confidence.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from atomsense.errors import InputError
from atomsense.formats.documents import Document, in_batches
from atomsense.runtime.progress import notice, progress
from atomsense.runtime.storage import stored
from atomsense.senses.choices import fit_weights
from atomsense.senses.concepts import Indices
from atomsense.senses.context.bags import Bags, Vocabulary
from atomsense.senses.context.cloze import COMMON, train_cloze
from atomsense.senses.context.profiles import write_profiles
from atomsense.senses.index import Index
from atomsense.senses.paper import subsets
from atomsense.senses.questions import Questions
from atomsense.senses.settings import PageRankSettings
from atomsense.senses.signals import PRIOR_WEIGHTS, Knowledge, Signals, Weights
from atomsense.senses.tagger.tagger import Tagged

KIND = "sense knowledge"
MAX_DOCUMENTS = 200_000  # every mention is held in memory while learning
HELD_BACK_EVERY, HELD_BACK_MOST = 40, 800
MADE_UP_QUESTIONS, RIVALS = 1_500, 2
RIVAL_BIAS = 0.75  # rivals are drawn by frequency to this power, so the right sense is the commoner a little more often


def learn_senses(
    index: Index,
    corpus: Callable[[], Iterable[Document]],
    encoder: Path,
    settings: PageRankSettings,
    seed: int,
    out: Path,
) -> None:
    """`corpus` is read twice: for its words, and then for its mentions."""
    held_back: dict[int, str] = {}

    def studied() -> Iterator[list[str]]:
        def kept() -> Iterator[Document]:
            for number, document in enumerate(islice(corpus(), MAX_DOCUMENTS), 1):
                if number % HELD_BACK_EVERY or number > HELD_BACK_EVERY * HELD_BACK_MOST:
                    yield document
                else:
                    held_back[number] = document.text

        return ([document.text for document in batch] for batch in in_batches(kept()))

    vocabulary, texts = Vocabulary.of(studied())
    if not texts:
        raise InputError("The corpus holds no text.")
    if texts + len(held_back) == MAX_DOCUMENTS:
        notice(f"Only the corpus's first {MAX_DOCUMENTS:,} documents are read.")
    with stored(out, KIND, settings=asdict(settings), seed=seed, documents=texts + len(held_back)) as (folder, facts):
        parts, senses, windows, acronyms = [], [], [], []
        with progress("Tagging the corpus", texts) as advance:
            for batch in studied():
                tagged = index.tagger.tag(batch).in_passages()
                questions = _unambiguous(tagged)
                parts.append(vocabulary.bags(questions))
                senses.append(questions.options[1])
                windows.append(subsets.windows(questions, settings.window))
                acronyms.append(_acronyms_as_listed(index, tagged))
                advance(len(batch))
        bags, labels, listed = Bags.joined(parts), np.concatenate(senses), pl.concat(acronyms)
        vocabulary.words.rechunk().write_parquet(folder / "words.parquet")
        subsets.write_windows(windows, folder)
        frequency = write_profiles(bags, labels, index.graph.size, folder)
        train_cloze(index, vocabulary, bags, labels, frequency, seed, folder)

        questions, right = _made_up(index, list(held_back.values()), frequency, seed)
        facts["weights"] = _weights(Signals(Knowledge(index, folder, encoder), questions, settings), right)
        facts["acronym_trust"] = round((int(listed.sum()) + 1) / (len(listed) + 2), 4)
        facts["mentions"], facts["calibration_questions"] = len(labels), len(questions)


def _unambiguous(tagged: Tagged) -> Questions:
    """An acronym that the text does not define is no safe example, even if the release lists just one sense."""
    return Questions.about(tagged, tagged.mentions.filter(pl.col("senses").list.len() == 1, ~pl.col("guessed")))


def _acronyms_as_listed(index: Index, tagged: Tagged) -> pl.Series:
    """For each defined acronym that the release lists: whether the author's sense is among the listed ones."""
    defined = tagged.mentions.filter("defined").unique(["text", "phrase"])
    listed = defined.with_columns(listed=index.tagger.look_up(defined["phrase"])).filter(
        pl.col("listed").list.len() > 0
    )
    return listed["senses"].list.set_intersection(listed["listed"]).list.len() > 0


def _made_up(index: Index, texts: list[str], frequency: Indices, seed: int) -> tuple[Questions, Indices]:
    """Questions whose rivals are other concepts of the corpus. The first rival is of the right sense's group."""
    rng, every = np.random.default_rng(seed), _unambiguous(index.tagger.tag(texts).in_passages())
    senses, known = every.options[1], np.flatnonzero(frequency)
    # Very common words such as "patients" are thinned, since they are not what is ambiguous.
    rows = np.flatnonzero(rng.random(len(senses)) < COMMON / np.maximum(frequency[senses], 1)) if len(known) else known
    questions = every.subset(np.sort(rng.permutation(rows)[:MADE_UP_QUESTIONS]))
    right, groups = questions.options[1], index.concepts["group"].fill_null("").rank("dense").to_numpy()
    odds = np.minimum(frequency[known], COMMON) ** RIVAL_BIAS

    def with_rivals(sense: int) -> list[int]:
        alike = odds * ((groups[known] == groups[sense]) + 1e-9)
        rivals = [rng.choice(known, p=weights / weights.sum()) for weights in (alike, odds)[: rng.integers(RIVALS) + 1]]
        return sorted({sense, *rivals})

    candidates = pl.Series([with_rivals(sense) for sense in right], dtype=pl.List(pl.UInt32))
    return Questions(questions.tagged, questions.asked.with_columns(senses=candidates), questions.spans), right


def _weights(signals: Signals, right: Indices) -> Weights:
    if not len(right):
        return PRIOR_WEIGHTS
    (question, sense), fitted = signals.questions.options, {}
    for method, prior in PRIOR_WEIGHTS.items():
        values = np.column_stack([getattr(signals, name) for name in prior])
        weights = fit_weights(question, values, sense == right[question], np.array([*prior.values()], float))
        fitted[method] = dict(zip(prior, weights.round(4).tolist(), strict=True))
    return fitted
