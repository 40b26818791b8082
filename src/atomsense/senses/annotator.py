"""From text to mentions: find what may be one, judge it, settle its sense, and keep the best of those that overlap."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from atomsense.learning.ranker import Ranker
from atomsense.senses import choices
from atomsense.senses.choices import Floats
from atomsense.senses.confidence.acronyms import Acronyms
from atomsense.senses.confidence.trust import Trust
from atomsense.senses.questions import Questions
from atomsense.senses.signals import Signals
from atomsense.senses.tagger.finder import Finder
from atomsense.senses.tagger.mentions import Batch, Kind, Mention, resolved
from atomsense.senses.tagger.tagger import Tagged


def surest(mention: Mention) -> tuple[float, int]:
    return -mention.confidence, mention.start - mention.end


@dataclass(frozen=True)
class Annotator:
    finder: Finder
    trust: Trust
    acronyms: Acronyms
    ranker: Ranker  # of the senses of acronyms
    by_context: Callable[[Questions], tuple[Signals, Floats]]
    taught: Callable[[Batch, list[Mention]], Iterable[Mention]] | None  # judges settled candidates anew

    def mentions(self, batch: Batch, least: float, nested: bool) -> list[Mention]:
        """Those whose words mean some concept with a probability of at least `least`."""
        found, wanted = self.candidates(batch), self.finder.tagger.selection.wanted

        def likely(mentions: Iterable[Mention]) -> list[Mention]:
            return [one for one in mentions if one.plausibility >= least and wanted[one.sense.concept]]

        if self.taught:
            self.settle(batch, found)
            return resolved(batch, likely(self.taught(batch, found)), nested, surest)
        kept = resolved(batch, [mention for mention in found if mention.plausibility >= least], nested)
        self.settle(batch, kept)
        return likely(kept)

    def candidates(self, batch: Batch) -> list[Mention]:
        """Overlapping mentions, with their plausibility. An acronym's is not known until it is settled."""
        found = self.finder.find(batch)
        self.trust.judge(mention.term for mention in found)
        for mention in found:
            mention.plausibility = 1 if mention.term.kind == Kind.ACRONYM else max(mention.term.trust)
        return found

    def settle(self, batch: Batch, mentions: list[Mention]) -> None:
        """Give each mention its sense and confidence."""
        words, acronyms = [], []
        tagged = Tagged(batch.texts, batch.tokens, mentions).in_passages()
        for mention, placed in zip(mentions, tagged.mentions, strict=True):
            if mention.term.kind == Kind.ACRONYM:
                acronyms.append((mention, placed))
            elif len(mention.term.senses) > 1:
                words.append((mention, placed))
            else:
                mention.sense = mention.term.senses[0]
                mention.confidence = mention.plausibility * mention.term.exactness[0]
        asked = words + acronyms
        if not asked:
            return
        questions = Questions.about(tagged, [placed for _, placed in asked])
        numbers = questions.spans[:, 0].tolist()
        terms = list({number: mention.term for number, (mention, _) in zip(numbers, asked, strict=True)}.values())
        question, (signals, scores) = questions.options[0], self.by_context(questions)

        trust = np.array([trust for term in terms for trust in term.trust])
        probability = choices.probabilities(question, scores + np.log(trust)) * choices.highest(question, trust)
        if acronyms:
            first = numbers[len(words)]
            rows = question >= first
            values = self.acronyms.features(signals, scores, terms, self.finder.tagger.selection)[rows]
            features, place = choices.padded(question[rows] - first, values, np.nan)
            probability[rows] = self.ranker.probabilities(features)[question[rows] - first, place]
        best = choices.ranking(question, probability)[0]
        places = best - question.searchsorted(np.arange(len(questions)))
        answers = list(
            zip(places.tolist(), probability[best].tolist(), np.bincount(question, probability).tolist(), strict=True)
        )
        for number, (mention, _) in zip(numbers, asked, strict=True):
            place, mention.confidence, mention.plausibility = answers[number]
            mention.sense = mention.term.senses[place]
            if mention.term.kind != Kind.ACRONYM:
                mention.confidence *= terms[number].exactness[place]
