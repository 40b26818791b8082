"""Documents as one HTML page with their mentions highlighted."""

from collections.abc import Iterable, Iterator
from html import escape

import polars as pl

from atomsense.formats.documents import Document
from atomsense.release.semantic_types import GROUPS

UNSURE = 0.8
_COLOURS = "".join(f".{group} {{ background: hsl({n * 168 % 360} 75% 87%); }}" for n, group in enumerate(GROUPS))
HEAD = f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>Mentions</title><style>
body {{ font: 16px/1.9 system-ui, sans-serif; margin: 2rem auto; max-width: 52rem; padding: 0 1rem; }}
h2 {{ font-size: 1rem; margin: 2rem 0 0; color: #555; }} article p {{ white-space: pre-wrap; margin: 0; }}
mark {{ background: #e6e6e6; border-radius: .25em; padding: .1em .2em; }} .unsure {{ outline: 1px dashed #555; }}
mark::after {{ content: attr(data-group); font-size: .6em; margin-left: .4em; color: #444; }} {_COLOURS}
</style></head><body><p>Point at a mention for its concept. A dashed one has a confidence below {UNSURE}.</p>
"""


def highlighted(batches: Iterable[tuple[list[Document], pl.DataFrame]]) -> Iterator[str]:
    """Pieces of the page. In each batch's mentions, `number` is the document's place in the batch."""
    yield HEAD
    for documents, mentions in batches:
        by_document = mentions.rows_by_key("number", named=True)
        for number, document in enumerate(documents):
            yield f"<article><h2>{escape(document.id)}</h2><p>"
            done = 0
            for mention in by_document.get(number, []):
                group, confidence = mention["group"] or "", mention["confidence"]
                title = escape(f"{mention['name']} ({mention['concept']}), confidence {confidence:.2f}")
                yield escape(document.text[done : mention["start"]])
                yield f'<mark class="{group}{" unsure" * (confidence < UNSURE)}" data-group="{group}" title="{title}">'
                yield f"{escape(mention['text'])}</mark>"
                done = mention["end"]
            yield f"{escape(document.text[done:])}</p></article>\n"
    yield "</body></html>\n"
