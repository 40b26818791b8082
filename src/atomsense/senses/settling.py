"""Give each mention its sense and its confidence: by the words around it, or else as `suggest` would."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from atomsense.learning.ranker import Ranker
from atomsense.senses import choices
from atomsense.senses.choices import Floats
from atomsense.senses.confidence.acronyms import Acronyms
from atomsense.senses.mentions import Kind, Mention, Tagged, Term
from atomsense.senses.questions import Questions
from atomsense.senses.settings import PageRankSettings
from atomsense.senses.signals import QUICK, Knowledge, Signals, Weights
from atomsense.text.reading import Batch

STRAY_CHARACTERS = 3  # a text with no more than these beside a mention is that mention alone


@dataclass(frozen=True)
class Context:
    """What a corpus taught about choosing a sense."""

    knowledge: Knowledge
    weights: Weights
    acronyms: Acronyms
    ranker: Ranker  # of the senses of acronyms

    def probabilities(self, questions: Questions, terms: Sequence[Term]) -> Floats:
        """For each sense of each question, that the words mean it. `terms` are the questions' own."""
        question = questions.options[0]
        signals = Signals(self.knowledge, questions, PageRankSettings())
        scores = signals.scores(QUICK, self.weights)
        priors = np.array([prior for term in terms for prior in term.priors])
        found = choices.probabilities(question, scores + np.log(priors)) * choices.highest(question, priors)
        is_acronym = np.array([term.kind == Kind.ACRONYM for term in terms], bool)
        if is_acronym.any():
            rows = is_acronym[question]
            number = (is_acronym.cumsum() - 1)[question[rows]]
            features, place = choices.padded(number, self.acronyms.features(signals, scores, terms)[rows], np.nan)
            found[rows] = self.ranker.probabilities(features)[number, place]
        return found


def settle(batch: Batch, mentions: list[Mention], context: Context | None) -> None:
    asked = []
    for number, mention in enumerate(mentions):
        if context and _needs_context(mention, batch.texts[mention.text]):
            asked.append(number)
        else:
            _choose(mention, _by_name_alone(mention.term))
    if not (asked and context):
        return
    tagged = Tagged(batch.texts, batch.tokens, mentions).in_passages()
    questions = Questions.about(tagged, [tagged.mentions[number] for number in asked])
    question_of = questions.spans[:, 0].tolist()
    terms = {question: mentions[number].term for question, number in zip(question_of, asked, strict=True)}
    probabilities = iter(context.probabilities(questions, list(terms.values())).tolist())
    by_sense = [[next(probabilities) for _ in term.senses] for term in terms.values()]
    for question, number in zip(question_of, asked, strict=True):
        _choose(mentions[number], by_sense[question])


def _needs_context(mention: Mention, text: str) -> bool:
    if mention.term.kind == Kind.ACRONYM:
        return True
    return len(mention.term.senses) > 1 and len(text) > mention.end - mention.start + STRAY_CHARACTERS


def _by_name_alone(term: Term) -> list[float]:
    if len(term.senses) == 1:
        return term.priors
    total = sum(sense.share for sense in term.senses)
    return [max(term.priors) * (sense.share / total if total else 1 / len(term.senses)) for sense in term.senses]


def _choose(mention: Mention, by_sense: list[float]) -> None:
    """A tie goes to the first concept."""
    best = 0
    for place in range(1, len(by_sense)):
        if by_sense[place] > by_sense[best] + choices.TIE:
            best = place
    mention.by_sense = by_sense
    mention.sense = mention.term.senses[best]
    mention.probability = sum(by_sense)
    mention.confidence = by_sense[best] * mention.term.exact[best]
