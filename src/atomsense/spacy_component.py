"""`nlp.add_pipe("atomsense")`. spaCy imports this module whenever it starts, so the model's code comes later."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

ATTRIBUTES = ("concept", "name", "code", "group", "confidence", "negated", "uncertain", "historical", "other_person")
DEFAULTS: dict[str, Any] = {
    "model": "word-senses",
    "groups": [],
    "sources": [],
    "types": [],
    "nested": False,
    "min_confidence": None,
    "spans_key": "atomsense",
    "set_ents": False,
}


@Language.factory("atomsense", default_config=DEFAULTS, assigns=["doc.spans"])
def make_annotator(
    nlp: Language,
    name: str,
    model: str,
    groups: list[str],
    sources: list[str],
    types: list[str],
    nested: bool,
    min_confidence: float | None,
    spans_key: str,
    set_ents: bool,
) -> "Annotator":
    from atomsense.api import load_senses

    options = {"groups": groups, "sources": sources, "types": types, "nested": nested, "min_confidence": min_confidence}
    return Annotator(load_senses(model), options, spans_key, set_ents)


class Annotator:
    """Puts each mention in `doc.spans[spans_key]`, with its group as the label and its concept as the `kb_id`."""

    def __init__(self, senses: Any, options: dict[str, Any], spans_key: str, set_ents: bool) -> None:
        self.senses, self.options, self.spans_key, self.set_ents = senses, options, spans_key, set_ents
        for attribute in ATTRIBUTES:
            Span.set_extension(attribute, getter=partial(_attribute, attribute), force=True)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        import polars as pl

        for batch in minibatch(docs, batch_size):
            texts = pl.DataFrame({"id": map(str, range(len(batch))), "text": [doc.text for doc in batch]})
            mentions = self.senses.annotate(texts, **self.options).rows_by_key("document", named=True)
            for number, doc in enumerate(batch):
                spans = [_span(doc, mention) for mention in mentions.get(str(number), [])]
                doc.spans[self.spans_key] = spans
                if self.set_ents:
                    doc.set_ents(filter_spans(spans))
                yield doc


def _span(doc: Doc, mention: dict[str, Any]) -> Span:
    """A mention inside a token, such as the drug in `aspirin+placebo`, grows to the whole token."""
    label = mention["group"] or "CONCEPT"
    start, end = mention["start"], mention["end"]
    span = cast(Span, doc.char_span(start, end, label, mention["concept"], alignment_mode="expand"))
    doc.user_data[_key(span)] = {attribute: mention[attribute] for attribute in ATTRIBUTES}
    return span


def _attribute(attribute: str, span: Span) -> Any:
    return span.doc.user_data.get(_key(span), {}).get(attribute)


def _key(span: Span) -> str:
    """spaCy's own storage goes by offsets alone, so two concepts in one token would share their attributes."""
    return f"atomsense {span.start_char} {span.end_char} {span.kb_id_}"
