"""`nlp.add_pipe("atomsense")`. spaCy imports this module whenever it starts, so the model's code comes later."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.tokens.underscore import Underscore
from spacy.util import filter_spans, minibatch

from atomsense.runtime.forks import applied

ATTRIBUTES = ("concept", "name", "code", "group", "confidence", "negated", "uncertain", "historical", "other_person")
DEFAULTS: dict[str, Any] = {
    "model": "word-senses",
    "release": None,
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
    release: str | None,
    groups: str | list[str],
    sources: str | list[str],
    types: str | list[str],
    nested: bool,
    min_confidence: float | None,
    spans_key: str,
    set_ents: bool,
) -> "Annotator":
    options = {"groups": groups, "sources": sources, "types": types, "nested": nested, "min_confidence": min_confidence}
    return Annotator(model, options | {"release": release}, spans_key, set_ents)


class Annotator:
    """Puts each mention in `doc.spans[spans_key]`, with its group as the label and its concept as the `kb_id`."""

    def __init__(self, model: str, options: dict[str, Any], spans_key: str, set_ents: bool) -> None:
        from atomsense.api import annotating_model

        self.model = model
        self.senses = annotating_model(None if model == DEFAULTS["model"] else model, options["release"])
        self.options = options
        self.spans_key = spans_key
        self.set_ents = set_ents

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle names the model, as a saved pipeline does."""
        return Annotator, (self.model, self.options, self.spans_key, self.set_ents)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            mentions = applied(partial(_mentions, [doc.text for doc in batch], self.options), self.senses)
            for number, doc in enumerate(batch):
                spans = [_span(doc, mention) for mention in mentions.get(str(number), [])]
                doc.spans[self.spans_key] = spans
                if self.set_ents:
                    doc.set_ents(filter_spans(spans))
                yield doc


def _mentions(texts: list[str], options: dict[str, Any], senses: Any) -> Any:
    """The rows of each text, by its number."""
    import polars as pl

    rows = pl.DataFrame({"id": map(str, range(len(texts))), "text": texts})
    return senses.annotate(rows, **options).rows_by_key("document", named=True)


def _span(doc: Doc, mention: dict[str, Any]) -> Span:
    """A mention inside a token, such as the drug in `aspirin+placebo`, grows to the whole token."""
    label = mention["group"] or "CONCEPT"
    start, end = mention["start"], mention["end"]
    span = cast(Span, doc.char_span(start, end, label, mention["concept"], alignment_mode="expand"))
    doc.user_data[_key(span)] = {attribute: mention[attribute] for attribute in ATTRIBUTES}
    return span


def _key(span: Span) -> Any:
    """Shaped like spaCy's own, which `Doc.from_docs` shifts. It has the concept too, since a token may hold two."""
    return "._.", f"atomsense {span.kb_id_}", span.start_char, span.end_char


def _attributes(span: Span) -> dict[str, Any]:
    stored = span.doc.user_data
    earlier_key = f"atomsense {span.start_char} {span.end_char} {span.kb_id_}"  # in a DocBin of atomsense 0.3
    return stored.get(_key(span)) or stored.get(earlier_key) or dict.fromkeys(ATTRIBUTES)


def _extension_or_attribute(underscore: Underscore, name: str) -> Any:
    if name in ATTRIBUTES and underscore.has("atomsense") and not underscore.has(name):
        return underscore.atomsense[name]
    return _extension(underscore, name)


# On import, since a DocBin is read without the component.
Span.set_extension("atomsense", getter=_attributes, force=True)
# The short names answer only while no one has registered them. As extensions of ours, they would make another
# component's `set_extension("confidence")` fail, or skip it, even in programs that never use atomsense.
_extension = Underscore.__getattr__
Underscore.__getattr__ = _extension_or_attribute  # type: ignore[method-assign]
