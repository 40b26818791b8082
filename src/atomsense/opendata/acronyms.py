"""A sense benchmark from acronyms that authors defined themselves, with the definitions taken out."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from atomsense.formats.documents import Document, in_batches
from atomsense.formats.wsd import INSTANCE
from atomsense.senses.index import Index
from atomsense.senses.tagger.abbreviations import definitions, uses
from atomsense.text.draws import draw

MIN_ABSTRACTS, MAX_ABSTRACTS = 2, 100  # for each sense


def acronym_instances(documents: Iterable[Document], index: Index) -> pl.DataFrame:
    """Instances of each acronym with two or more senses. The seed of the study never changes them."""
    rows = [row for batch in in_batches(documents) for row in _defined(batch, index)]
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


def _defined(batch: list[Document], index: Index) -> Iterator[tuple[str, str, str, int, int, str]]:
    mentions = index.tagger.tag([document.text for document in batch], [index.manifest["preferred_source"]]).mentions
    for (number,), spans in mentions.filter(~pl.col("defined")).group_by("text", maintain_order=True):
        document, names = batch[number], spans.select("start", "end", "senses").rows()
        for definition in definitions(document.text):
            # In "high blood pressure (BP)", the acronym does not abbreviate the name that is found.
            long = [
                senses
                for start, end, senses in names
                if start <= definition.start and end == definition.end
                if document.text[start].lower() == definition.short[0].lower()
            ]
            if long and len(long[0]) == 1 and document.text[definition.after - 1] == ")":
                (sense,) = long[0]
                term = re.sub(r"(?<=\w[A-Z])s$", "", definition.short)
                text = _hidden(document.text, [(start, end) for start, end, senses in names if sense in senses], term)
                if first := next(uses(term, text), None):
                    yield term, document.id, text, *first.span(), index.concepts["concept"][sense]


def _hidden(text: str, names: list[tuple[int, int]], term: str) -> str:
    """The text with the acronym for each of the concept's names, and without the bracket that defined it."""
    bracket = re.compile(rf"\s*\({re.escape(term)}s?\)")
    for start, end in reversed(names):
        defining = bracket.match(text, end)
        text = text[:start] + term + text[defining.end() if defining else end :]
    return text
