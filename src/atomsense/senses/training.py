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
from atomsense.runtime.lookup import Indices
from atomsense.runtime.mapped import write_mapped
from atomsense.runtime.progress import progress
from atomsense.runtime.storage import stored
from atomsense.senses.choices import fit_weights, padded
from atomsense.senses.confidence import acronyms
from atomsense.senses.confidence.acronyms import Acronyms, Defined
from atomsense.senses.confidence.indexing import Indexing
from atomsense.senses.confidence.priors import Priors
from atomsense.senses.context.bags import Bags
from atomsense.senses.context.cloze import COMMON, train_cloze
from atomsense.senses.context.profiles import write_profiles
from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.finding.finder import Finder
from atomsense.senses.finding.overlaps import resolved
from atomsense.senses.index import Index
from atomsense.senses.mentions import AS_WRITTEN, Kind, Tagged, Term, without_collector
from atomsense.senses.paper.subsets import Windows
from atomsense.senses.questions import Questions
from atomsense.senses.settings import SenseSettings
from atomsense.senses.signals import LEARNT, PRIOR_WEIGHTS, QUICK, Knowledge, Signals, Weights
from atomsense.text.draws import draw
from atomsense.text.reading import Batch

# Documents are drawn by their ids alone, so that no model of any release has learnt from those for testing.
TESTING, CALIBRATION, MOST_HELD_BACK = 0.03, 0.07, 3_000
MADE_UP_TEXTS = 500
MADE_UP_QUESTIONS = 500
RIVALS = 2
RIVAL_BIAS = 0.75  # rivals are drawn by frequency to this power, so the right sense is the commoner a little more often
FEWEST_DEFINITIONS = 200
ACRONYM_RANKER = RankerSettings(hidden=16, passes=30, weight_decay=0.5)
CASE = {"document": pl.String, "text": pl.String, "start": pl.Int64, "end": pl.Int64, "gold": pl.String}


@dataclass
class Gathered:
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
    vocabulary = Vocabulary.of(Batch(document.text for document in batch).tokens for batch in in_batches(studied))
    learnt_from = pl.DataFrame({"document": [document.id for document in studied + calibrating]})
    with stored(out, LEARNT, settings=asdict(settings.pagerank), seed=seed) as (folder, facts):
        facts["documents"] = len(learnt_from)
        facts["min_confidence"] = settings.min_confidence
        learnt_from.write_parquet(folder / "documents.parquet")
        write_mapped(vocabulary.words, folder / "words")
        encode = NameEncoder.open(names).encode_wordings
        finder = Finder(index.tagger, vocabulary, encode)
        gathered = _read(index, finder, vocabulary, studied, settings.pagerank.window)
        bags = Bags.joined(gathered.bags)
        labels = np.concatenate(gathered.senses)
        gathered.windows.write(folder)
        frequency = write_profiles(bags, labels, index.graph.size, folder)
        train_cloze(index, vocabulary, bags, labels, settings.context, seed, folder)
        priors = Priors.fit(gathered.indexing, vocabulary)
        priors.save(folder)
        priors.weigh([*gathered.names, *(term for _, term in gathered.defined if term)])

        knowledge = Knowledge(index, folder, encoder, in_bulk=len(calibrating) >= MADE_UP_TEXTS)
        questions, right = _made_up(index, calibrating[:MADE_UP_TEXTS], frequency, seed)
        facts["weights"] = _weights(Signals(knowledge, questions, settings.pagerank), right)
        facts["mentions"] = len(labels)
        facts["calibration_questions"] = len(questions)

        known = Acronyms(acronyms.seldom_defined(acronyms.acronym_table(gathered.defined, gathered.names), seed), index)
        defined = _definitions(finder, priors, calibrating)
        hidden = [acronyms.without_definitions(*pair) for pair in defined.values()]
        reader = Finder(index.tagger, vocabulary, encode, known.senses)
        ranker = _acronym_ranker(reader, known, knowledge, facts["weights"], settings, hidden, seed)
        ranker.save(folder / "acronyms.safetensors")
        gathered.defined += [found for _, some in defined.values() for found in some]
        acronyms.acronym_table(gathered.defined, gathered.names).rechunk().write_parquet(folder / "acronyms.parquet")
    return _cases(index, _definitions(finder, priors, testing))


def _split(documents: list[Document]) -> tuple[list[Document], list[Document], list[Document]]:
    """The documents to study, to calibrate on and to test on."""
    if not documents:
        raise InputError("The corpus holds no text.")
    drawn = draw(pl.Series([document.id for document in documents]), 0, "held back").to_numpy()
    calibrating = np.flatnonzero((drawn >= TESTING) & (drawn < TESTING + CALIBRATION))
    calibrating = calibrating[drawn[calibrating].argsort(kind="stable")[:MOST_HELD_BACK]]
    studied = np.setdiff1d(np.flatnonzero(drawn >= TESTING), calibrating)
    testing = np.flatnonzero(drawn < TESTING)
    if not len(studied):
        return documents, [], []
    testing = testing[drawn[testing].argsort(kind="stable")[:MOST_HELD_BACK]]
    first, second, third = ([documents[row] for row in rows] for rows in (studied, calibrating, testing))
    return first, second, third


def _read(index: Index, finder: Finder, vocabulary: Vocabulary, documents: list[Document], window: int) -> Gathered:
    gathered = Gathered(Indexing(index), Windows(window))
    with progress("Reading the corpus", len(documents)) as advance:
        for some in in_batches(documents):
            batch = Batch(document.text for document in some)
            found = finder.find(batch)
            gathered.defined += [one for defined in acronyms.defined_acronyms(batch, found) for one in defined]
            indexed = [mention for mention in found if some[mention.text].headings]
            long_forms = [mention for mention in indexed if mention.term.kind == Kind.LONG_FORM]
            shown = sorted(resolved(batch, indexed) + long_forms, key=lambda mention: mention.text)
            for text, mentions in groupby(shown, lambda mention: mention.text):
                gathered.indexing.add(some[text].headings, mentions)

            names = resolved(batch, (mention for mention in found if mention.term.kind in AS_WRITTEN))
            tagged = Tagged(batch.texts, batch.tokens, names).in_passages()
            questions = _unambiguous(tagged)
            gathered.bags.append(Bags.of(questions, vocabulary))
            gathered.senses.append(questions.options[1])
            gathered.windows.add(tagged)
            gathered.names.update(
                {(one.text, one.term.wording): one.term for one in names if " " in one.term.wording}.values()
            )
            advance(len(some))
    return gathered


def _unambiguous(tagged: Tagged) -> Questions:
    return Questions.about(tagged, [mention for mention in tagged.mentions if mention.term.is_unambiguous])


def _made_up(index: Index, documents: list[Document], frequency: Indices, seed: int) -> tuple[Questions, Indices]:
    """Questions whose rivals are other concepts of the corpus. The first rival is of the right sense's group."""
    rng = np.random.default_rng(seed)
    every = _unambiguous(index.tagger.tag(Batch(document.text for document in documents)).in_passages())
    senses = every.options[1]
    known = np.flatnonzero(frequency)
    # Very common words such as "patients" are thinned, since they are not what is ambiguous.
    rows = np.flatnonzero(rng.random(len(senses)) < COMMON / np.maximum(frequency[senses], 1)) if len(known) else known
    questions = every.subset(np.sort(rng.permutation(rows)[:MADE_UP_QUESTIONS]))
    right = questions.options[1]
    groups = index.concepts["group"].fill_null("").rank("dense").to_numpy()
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


def _definitions(finder: Finder, priors: Priors, documents: list[Document]) -> dict[str, tuple[str, list[Defined]]]:
    """The text and the definitions of each document that has some."""
    found: dict[str, tuple[str, list[Defined]]] = {}
    for some in in_batches(documents):
        batch = Batch(document.text for document in some)
        defined = acronyms.defined_acronyms(batch, finder.find(batch))
        found |= {one.id: (text, own) for one, text, own in zip(some, batch.texts, defined, strict=True) if own}
    priors.weigh(term for _, defined in found.values() for _, term in defined if term)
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
    batch = Batch(text for text, _ in hidden)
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
    values = known.features(signals, signals.scores(QUICK, weights), [terms[row] for row in rows])
    right = sense == np.array([(meanings[row] or [-1])[0] for row in rows])[question]
    features = padded(question, values, np.nan)[0]
    right = padded(question, right, False)[0]
    return Ranker.fit(features, right, np.ones(len(rows)), ACRONYM_RANKER, seed)


def _cases(index: Index, defined: dict[str, tuple[str, list[Defined]]]) -> pl.DataFrame:
    rows = []
    for document, pair in defined.items():
        text, meanings = acronyms.without_definitions(*pair)
        for span, senses in meanings.items():
            rows.append((document, text, *span, index.concepts["concept"][senses[0]] if senses else None))
    return pl.DataFrame(rows, CASE, orient="row")
