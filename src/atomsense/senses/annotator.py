"""From texts to a table of mentions, in five steps: read, find, weigh, settle and flag."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import polars as pl

from atomsense.assertions import FLAGS, Cues, flags_in
from atomsense.formats.documents import Document
from atomsense.learning.metrics import reported
from atomsense.senses.confidence.priors import Priors
from atomsense.senses.finding.finder import Finder
from atomsense.senses.finding.overlaps import resolved, surest
from atomsense.senses.mentions import Kind, Mention
from atomsense.senses.settling import Context, settle
from atomsense.text.reading import Batch

DESCRIBED = dict.fromkeys(("concept", "name", "group", "code"), pl.String)


@dataclass(frozen=True)
class Annotator:
    finder: Finder
    priors: Priors
    cues: Cues
    context: Context | None = None  # without a corpus, there is none
    taught: Callable[[Batch, list[Mention]], Iterable[Mention]] | None = None  # judges settled candidates anew
    # The concepts that only annotations have. They are numbered after the lexicon's.
    taught_concepts: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=DESCRIBED))

    def table(self, documents: list[Document], least: float, nested: bool) -> pl.DataFrame:
        batch = Batch(document.text for document in documents)
        mentions = self.mentions(batch, self.candidates(batch), least, nested)
        spans = [batch.readings[one.text].edits.in_given(one.start, one.end) for one in mentions]
        sources = [documents[one.text] for one in mentions]
        described = self.described(mentions)
        columns = {
            "number": pl.Series([one.text for one in mentions], dtype=pl.UInt32),
            "document": pl.Series([document.id for document in sources], dtype=pl.String),
            "start": pl.Series([start for start, _ in spans], dtype=pl.Int64),
            "end": pl.Series([end for _, end in spans], dtype=pl.Int64),
            "text": pl.Series(
                [one.text[slice(*span)] for one, span in zip(sources, spans, strict=True)], dtype=pl.String
            ),
            **{name: described[name] for name in ("concept", "name", "group")},
            "confidence": pl.Series([one.confidence for one in mentions], dtype=pl.Float64),
            "code": described["code"],
            **dict(zip(FLAGS, self._flags(batch, mentions).T, strict=True)),
        }
        return pl.DataFrame(columns).with_columns(reported(pl.col("confidence")))

    def candidates(self, batch: Batch) -> list[Mention]:
        """Overlapping mentions, each with the probability that it is one. The context decides that of an acronym."""
        found = self.finder.find(batch)
        self.priors.weigh(mention.term for mention in found)
        for mention in found:
            mention.probability = 1 if mention.term.kind == Kind.ACRONYM else max(mention.term.priors)
        return found

    def mentions(self, batch: Batch, found: list[Mention], least: float, nested: bool) -> list[Mention]:
        """Those candidates, settled, that mean some concept with a probability of at least `least`."""
        if self.taught:
            self.settle(batch, found)
            return resolved(batch, self._likely(self.taught(batch, found), least), nested, surest)
        kept = resolved(batch, [mention for mention in found if mention.probability >= least], nested)
        self.settle(batch, kept)
        return self._likely(kept, least)

    def settle(self, batch: Batch, mentions: list[Mention]) -> None:
        settle(batch, mentions, self.context)

    def is_wanted(self, concept: int) -> bool:
        wanted = self.finder.tagger.selection.wanted
        return concept >= len(wanted) or bool(wanted[concept])

    def described(self, mentions: list[Mention]) -> pl.DataFrame:
        """The concept, name, group and code of each mention's sense."""
        selection = self.finder.tagger.selection
        size = len(selection.lexicon.concepts)
        senses = [(one.sense.concept, one.sense.atom) for one in mentions]
        distinct = sorted(set(senses))
        concepts, atoms = np.array(distinct, np.int64).reshape(-1, 2).T
        listed = concepts < size
        own = selection.lexicon.concepts[concepts[listed]]
        codes = selection.codes(concepts[listed], atoms[listed])
        own = pl.DataFrame([own["concept"], own["name"], own["group"], codes])
        rows = {sense: row for row, sense in enumerate(distinct)}
        every = own if listed.all() else pl.concat([own, self.taught_concepts[concepts[~listed] - size]])
        return every[pl.Series([rows[sense] for sense in senses], dtype=pl.UInt32)]

    def _likely(self, mentions: Iterable[Mention], least: float) -> list[Mention]:
        return [one for one in mentions if one.probability >= least and self.is_wanted(one.sense.concept)]

    def _flags(self, batch: Batch, mentions: list[Mention]) -> np.ndarray:
        rows = [np.zeros((0, len(FLAGS)), bool)]
        for text, own in groupby(mentions, lambda mention: mention.text):
            rows.append(flags_in(batch.readings[text], [(one.start, one.end) for one in own], self.cues))
        return np.concatenate(rows)
