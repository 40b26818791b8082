"""A sense benchmark from acronyms that authors defined themselves, with the definitions taken out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

import polars as pl

from atomsense.formats.documents import Document, in_batches
from atomsense.formats.wsd import INSTANCE
from atomsense.lexicon.selection import Selection
from atomsense.senses.finding.tagger import Tagger
from atomsense.senses.index import Index
from atomsense.senses.mentions import without_collector
from atomsense.text.abbreviations import Definition, definitions, uses
from atomsense.text.draws import draw
from atomsense.text.normalising import singular
from atomsense.text.reading import Batch

MIN_ABSTRACTS, MAX_ABSTRACTS = 2, 100  # for each sense


@without_collector()
def acronym_instances(documents: Iterable[Document], index: Index) -> pl.DataFrame:
    """Instances of each acronym with two or more senses. The seed of the pipeline never changes them."""
    preferred = {index.manifest["preferred_source"]}.intersection(index.lexicon.sources)
    tagger = index.tagger_of(Selection(index.lexicon, preferred))
    shorts = [(document, {singular(found.short) for found in _acronyms(document.text)}) for document in documents]
    abstracts = Counter(short for _, own in shorts for short in own)
    defining = (document for document, own in shorts if any(abstracts[short] >= 2 * MIN_ABSTRACTS for short in own))
    rows = [row for batch in in_batches(defining) for row in _defined(batch, tagger, index)]
    found = pl.DataFrame(rows, [name for name in INSTANCE if name not in ("candidates", "part")], orient="row")
    found = found.cast({name: INSTANCE[name] for name in found.columns})
    found = found.unique(["term", "document"], keep="first", maintain_order=True)
    sense = ("term", "gold")
    kept = (
        found.sort(draw(found["document"], 0, "abstract"), "term")
        .filter(pl.len().over(sense) >= MIN_ABSTRACTS, pl.int_range(pl.len()).over(sense) < MAX_ABSTRACTS)
        .filter(pl.n_unique("gold").over("term") > 1)
        .sort("term", "document")
    )
    part = pl.when(draw(kept["term"], 0, "part") < 0.5).then(pl.lit("tuning")).otherwise(pl.lit("reporting"))
    candidates = pl.col("gold").unique().sort().over("term", mapping_strategy="join")
    return kept.with_columns(part=part, candidates=candidates).select(*INSTANCE)


def _acronyms(text: str) -> Iterator[Definition]:
    """The definitions of the plain form `long form (SF)`."""
    for found in definitions(text):
        if text[found.end + 1 : found.whole[1]] == f"({found.short})" and not found.short.islower():
            yield found


def _defined(some: list[Document], tagger: Tagger, index: Index) -> Iterator[tuple[str, str, str, int, int, str]]:
    batch = Batch(document.text for document in some)
    for number, found in groupby(tagger.tag(batch).mentions, lambda mention: mention.text):
        document = Document(some[number].id, batch.texts[number])
        names = [mention for mention in found if not mention.defined]
        for definition in _acronyms(document.text):
            # In "high blood pressure (BP)", the acronym does not abbreviate the name that is found.
            long = [
                name.term.concepts
                for name in names
                if name.start <= definition.start and name.end == definition.end
                if document.text[name.start].lower() == definition.short[0].lower()
            ]
            if long and len(long[0]) == 1:
                (sense,), term = long[0], singular(definition.short)
                text = _hidden(
                    document.text, [(one.start, one.end) for one in names if sense in one.term.concepts], term
                )
                if first := next(uses(term, text), None):
                    yield term, document.id, text, *first, index.concepts["concept"][sense]


def _hidden(text: str, names: list[tuple[int, int]], term: str) -> str:
    """The text with the acronym for each of the concept's names, and without the bracket that defined it."""
    bracket = re.compile(rf"\s*\({re.escape(term)}s?\)")
    for start, end in reversed(names):
        defining = bracket.match(text, end)
        text = text[:start] + term + text[defining.end() if defining else end :]
    return text
