"""Learn senses from text that nobody has labelled.

Unambiguous mentions teach each concept's contexts. In texts held back from that, the same kind of mention is given
rival senses, and these made-up ambiguities set the weights. Authors' definitions there teach the senses of acronyms.
"""

from collections import Counter
from dataclasses import asdict, dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl

from atomsense.encoders.names import NameEncoder
from atomsense.errors import InputError
from atomsense.formats.documents import Document, in_batches
from atomsense.learning.ranker import Ranker, RankerSettings
from atomsense.runtime.mapped import write_mapped
from atomsense.runtime.progress import progress
from atomsense.runtime.storage import stored
from atomsense.senses.choices import fit_weights, padded
from atomsense.senses.concepts import Indices
from atomsense.senses.confidence import acronyms
from atomsense.senses.confidence.acronyms import Acronyms, Defined
from atomsense.senses.confidence.indexing import Indexing
from atomsense.senses.confidence.trust import Trust, fit_trust
from atomsense.senses.context.bags import Bags
from atomsense.senses.context.cloze import COMMON, train_cloze
from atomsense.senses.context.profiles import write_profiles
from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.index import Index
from atomsense.senses.paper.subsets import Windows
from atomsense.senses.questions import Questions
from atomsense.senses.settings import SenseSettings
from atomsense.senses.signals import LEARNT, PRIOR_WEIGHTS, QUICK, Knowledge, Signals, Weights
from atomsense.senses.tagger.finder import Finder
from atomsense.senses.tagger.mentions import Kind, Term, resolved
from atomsense.senses.tagger.tagger import Tagged, read, without_collector
from atomsense.text.draws import draw

# Documents are drawn by their ids alone, so that no model of any release has learnt from those for testing.
TESTING, CALIBRATION, MOST_HELD_BACK = 0.03, 0.07, 3_000
MADE_UP_TEXTS, MADE_UP_QUESTIONS, RIVALS = 500, 500, 2
RIVAL_BIAS = 0.75  # rivals are drawn by frequency to this power, so the right sense is the commoner a little more often
FEWEST_DEFINITIONS = 200
ACRONYM_RANKER = RankerSettings(hidden=16, passes=30, weight_decay=0.5)
CASE = {"document": pl.String, "text": pl.String, "start": pl.Int64, "end": pl.Int64, "gold": pl.String}


@dataclass
class Reading:
    """What one pass over a corpus gathers."""

    indexing: Indexing
    windows: Windows
    bags: list[Bags] = field(default_factory=list)
    senses: list[Indices] = field(default_factory=list)
    defined: list[Defined] = field(default_factory=list)
    names: Counter[Term] = field(default_factory=Counter)


@without_collector()
def learn_senses(
    index: Index, documents: list[Document], names: Path, encoder: Path, settings: SenseSettings, seed: int, out: Path
) -> pl.DataFrame:
    """Returns cases for testing: acronyms in unseen documents whose definitions are taken out, with their concepts."""
    studied, calibrating, testing = _split(documents)
    vocabulary = Vocabulary.of(read(document.text for document in batch).tokens for batch in in_batches(studied))
    learnt_from = pl.DataFrame({"document": [document.id for document in studied + calibrating]})
    with stored(out, LEARNT, settings=asdict(settings.pagerank), seed=seed) as (folder, facts):
        facts["documents"], facts["min_confidence"] = len(learnt_from), settings.min_confidence
        learnt_from.write_parquet(folder / "documents.parquet")
        write_mapped(vocabulary.words, folder / "words")
        encode = NameEncoder.open(names).encode
        finder = Finder(index.tagger, index.variants, encode, vocabulary, lambda _: [])
        reading = _read(index, finder, vocabulary, studied, settings.pagerank.window)
        bags, labels = Bags.joined(reading.bags), np.concatenate(reading.senses)
        reading.windows.write(folder)
        frequency = write_profiles(bags, labels, index.graph.size, folder)
        train_cloze(index, vocabulary, bags, labels, settings.context, seed, folder)
        fit_trust(reading.indexing, vocabulary, folder)
        trust = Trust(folder, vocabulary)
        trust.judge([*reading.names, *(term for _, term in reading.defined if term)])

        knowledge = Knowledge(index, folder, encoder, in_bulk=len(calibrating) >= MADE_UP_TEXTS)
        questions, right = _made_up(index, calibrating[:MADE_UP_TEXTS], frequency, seed)
        facts["weights"] = _weights(Signals(knowledge, questions, settings.pagerank), right)
        facts["mentions"], facts["calibration_questions"] = len(labels), len(questions)

        known = Acronyms(acronyms.seldom_defined(acronyms.acronym_table(reading.defined, reading.names), seed))
        defined = _definitions(finder, trust, calibrating)
        hidden = [acronyms.without_definitions(*pair) for pair in defined.values()]
        reader = Finder(index.tagger, index.variants, encode, vocabulary, known.senses)
        _acronym_ranker(reader, known, knowledge, facts["weights"], settings, hidden, seed).save(
            folder / "acronyms.safetensors"
        )
        reading.defined += [found for _, some in defined.values() for found in some]
        acronyms.acronym_table(reading.defined, reading.names).rechunk().write_parquet(folder / "acronyms.parquet")
    return _cases(index, _definitions(finder, trust, testing))


def _split(documents: list[Document]) -> tuple[list[Document], list[Document], list[Document]]:
    """The documents to study, to calibrate on and to test on."""
    if not documents:
        raise InputError("The corpus holds no text.")
    drawn = draw(pl.Series([document.id for document in documents]), 0, "held back").to_numpy()
    calibrating = np.flatnonzero((drawn >= TESTING) & (drawn < TESTING + CALIBRATION))
    calibrating = calibrating[drawn[calibrating].argsort(kind="stable")[:MOST_HELD_BACK]]
    studied, testing = np.setdiff1d(np.flatnonzero(drawn >= TESTING), calibrating), np.flatnonzero(drawn < TESTING)
    if not len(studied):
        return documents, [], []
    testing = testing[drawn[testing].argsort(kind="stable")[:MOST_HELD_BACK]]
    first, second, third = ([documents[row] for row in rows] for rows in (studied, calibrating, testing))
    return first, second, third


def _read(index: Index, finder: Finder, vocabulary: Vocabulary, documents: list[Document], window: int) -> Reading:
    reading = Reading(Indexing(index), Windows(window))
    with progress("Reading the corpus", len(documents)) as advance:
        for some in in_batches(documents):
            batch = read(document.text for document in some)
            found = finder.find(batch)
            reading.defined += [one for defined in acronyms.defined_acronyms(batch, found) for one in defined]
            indexed = [mention for mention in found if some[mention.text].headings]
            long_forms = [mention for mention in indexed if mention.term.kind == Kind.LONG_FORM]
            shown = sorted(resolved(batch, indexed) + long_forms, key=lambda mention: mention.text)
            for text, mentions in groupby(shown, lambda mention: mention.text):
                reading.indexing.add(some[text].headings, mentions)

            names = resolved(batch, (mention for mention in found if mention.term.kind <= Kind.ACRONYM))
            tagged = Tagged(batch.texts, batch.tokens, names).in_passages()
            questions = _unambiguous(tagged)
            reading.bags.append(Bags.of(questions, vocabulary))
            reading.senses.append(questions.options[1])
            reading.windows.add(tagged)
            reading.names.update({(one.text, one.term.key): one.term for one in names if " " in one.term.key}.values())
            advance(len(some))
    return reading


def _unambiguous(tagged: Tagged) -> Questions:
    return Questions.about(tagged, [mention for mention in tagged.mentions if mention.term.is_unambiguous])


def _made_up(index: Index, documents: list[Document], frequency: Indices, seed: int) -> tuple[Questions, Indices]:
    """Questions whose rivals are other concepts of the corpus. The first rival is of the right sense's group."""
    rng = np.random.default_rng(seed)
    every = _unambiguous(index.tagger.tag(document.text for document in documents).in_passages())
    senses, known = every.options[1], np.flatnonzero(frequency)
    # Very common words such as "patients" are thinned, since they are not what is ambiguous.
    rows = np.flatnonzero(rng.random(len(senses)) < COMMON / np.maximum(frequency[senses], 1)) if len(known) else known
    questions = every.subset(np.sort(rng.permutation(rows)[:MADE_UP_QUESTIONS]))
    right, groups = questions.options[1], index.concepts["group"].fill_null("").rank("dense").to_numpy()
    odds = np.minimum(frequency[known], COMMON) ** RIVAL_BIAS

    def with_rivals(sense: int) -> list[int]:
        alike = odds * ((groups[known] == groups[sense]) + 1e-9)
        rivals = [rng.choice(known, p=weights / weights.sum()) for weights in (alike, odds)[: rng.integers(RIVALS) + 1]]
        return sorted({sense, *map(int, rivals)})

    return Questions(questions.tagged, questions.places, list(map(with_rivals, right.tolist())), questions.spans), right


def _weights(signals: Signals, right: Indices) -> Weights:
    if not len(right):
        return PRIOR_WEIGHTS
    (question, sense), fitted = signals.questions.options, {}
    for method, prior in PRIOR_WEIGHTS.items():
        values = np.column_stack([getattr(signals, name) for name in prior])
        weights = fit_weights(question, values, sense == right[question], np.array([*prior.values()], float))
        fitted[method] = dict(zip(prior, weights.round(4).tolist(), strict=True))
    return fitted


def _definitions(finder: Finder, trust: Trust, documents: list[Document]) -> dict[str, tuple[str, list[Defined]]]:
    """The text and the definitions of each document that has some."""
    found: dict[str, tuple[str, list[Defined]]] = {}
    for some in in_batches(documents):
        batch = read(document.text for document in some)
        defined = acronyms.defined_acronyms(batch, finder.find(batch))
        found |= {one.id: (one.text, own) for one, own in zip(some, defined, strict=True) if own}
    trust.judge(term for _, defined in found.values() for _, term in defined if term)
    return found


def _acronym_ranker(
    finder: Finder,
    known: Acronyms,
    knowledge: Knowledge,
    weights: Weights,
    settings: SenseSettings,
    hidden: list[tuple[str, dict[tuple[int, int], list[int]]]],
    seed: int,
) -> Ranker:
    batch = read(text for text, _ in hidden)
    found = resolved(batch, finder.find(batch))
    tagged = Tagged(batch.texts, batch.tokens, found).in_passages()
    asked = [(one, placed) for one, placed in zip(found, tagged.mentions, strict=True) if one.term.kind == Kind.ACRONYM]
    questions = Questions.about(tagged, [placed for _, placed in asked])
    terms, meanings = {}, {}
    for number, (mention, _) in zip(questions.spans[:, 0].tolist(), asked, strict=True):
        terms[number] = mention.term
        if (span := (mention.start, mention.end)) in hidden[mention.text][1]:
            meanings[number] = [sense for sense in hidden[mention.text][1][span] if sense in mention.term.concepts]
    if len(meanings) < FEWEST_DEFINITIONS:
        return acronyms.untrained_ranker((sum(map(bool, meanings.values())) + 1) / (len(meanings) + 2))
    rows = sorted(meanings)
    signals = Signals(knowledge, questions.subset(np.array(rows)), settings.pagerank)
    question, sense = signals.questions.options
    values = known.features(
        signals, signals.scores(QUICK, weights), [terms[row] for row in rows], finder.tagger.selection
    )
    right = sense == np.array([(meanings[row] or [-1])[0] for row in rows])[question]
    features, right = padded(question, values, np.nan)[0], padded(question, right, False)[0]
    return Ranker.fit(features, right, np.ones(len(rows)), ACRONYM_RANKER, seed)


def _cases(index: Index, defined: dict[str, tuple[str, list[Defined]]]) -> pl.DataFrame:
    rows = []
    for document, pair in defined.items():
        text, meanings = acronyms.without_definitions(*pair)
        for span, senses in meanings.items():
            rows.append((document, text, *span, index.concepts["concept"][senses[0]] if senses else None))
    return pl.DataFrame(rows, CASE, orient="row")
