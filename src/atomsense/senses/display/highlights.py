"""Documents as one HTML page: their mentions highlighted and flagged, a key, and a table of mentions for each."""

import heapq
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from typing import Any

import polars as pl

from atomsense.assertions import FLAGS
from atomsense.formats.documents import Document
from atomsense.release.semantic_types import GROUP_NAMES, GROUPS

Mention = dict[str, Any]

UNSURE = 0.8
BADGES = dict(zip(FLAGS, ("no", "maybe", "past", "other person"), strict=True))
MEANINGS = dict(zip(FLAGS, ("negated", "uncertain", "historical", "about another person"), strict=True))


def highlighted(batches: Iterable[tuple[list[Document], pl.DataFrame]]) -> Iterator[str]:
    """Pieces of the page. In each batch's mentions, `number` is the document's place in the batch."""
    yield _head()
    count = 0
    for documents, found in batches:
        by_document = (
            found.sort("number", "start", "end", descending=[False, False, True], maintain_order=True)
            .with_row_index("anchor", count)
            .rows_by_key("number", named=True)
        )
        count += len(found)
        for number, document in enumerate(documents):
            mentions = by_document.get(number, [])
            text = "".join(_marked(document.text, mentions))
            yield f'<article><h2>{escape(document.id)}</h2><p dir="auto">{text}</p>{_table(mentions)}</article>\n'
    yield "</main></body></html>\n"


def _head() -> str:
    """The page is written as it is annotated, so the key lists every group, and the style hides those not met."""
    style = files(__package__).joinpath("highlights.css").read_text(encoding="utf-8")
    for number, group in enumerate(GROUPS):
        style += (
            f".{group} {{ --hue: {number * 168 % 360}; }} body:has(mark.{group}) li.{group} {{ display: block; }}\n"
        )
    groups = "".join(f'<li class="{group}">{group}: {escape(GROUP_NAMES[group])}</li>' for group in GROUPS)
    flags = "".join(f"<li><b>{BADGES[flag]}</b>{MEANINGS[flag]}</li>" for flag in FLAGS)
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Mentions</title><style>{style}</style></head><body>
<header><h1>Mentions</h1><p>Point at a mention, tap it or reach it with Tab to see its concept.</p>
<ul class="groups" aria-label="Key to the groups">{groups}</ul>
<ul aria-label="Key to the flags">{flags}<li class="unsure">confidence below {UNSURE}</li></ul>
<label><input type="checkbox" id="affirmed"> Show only mentions without a flag</label></header><main>
"""


def _marked(text: str, mentions: list[Mention]) -> Iterator[str]:
    """Marks nest as the mentions do. A mention that runs out of another is drawn in two pieces."""
    waiting = [(mention["start"], -mention["end"], place) for place, mention in enumerate(mentions)]
    open_ends: list[int] = []
    done = 0
    while waiting or open_ends:
        if open_ends and (not waiting or open_ends[-1] <= waiting[0][0]):
            end = open_ends.pop()
            yield f"{escape(text[done:end])}</mark>"
            done = end
            continue
        start, _, place = heapq.heappop(waiting)
        end = mentions[place]["end"]
        if open_ends and open_ends[-1] < end:
            heapq.heappush(waiting, (open_ends[-1], -end, place))
            end = open_ends[-1]
        yield escape(text[done:start]) + _opening(mentions[place], start)
        open_ends.append(end)
        done = start
    yield escape(text[done:])


def _opening(mention: Mention, start: int) -> str:
    """Labels are attributes that the style shows, so that copying or searching the page gives only the text."""
    group = escape(mention["group"] or "")
    flags = _flags(mention)
    classes = [group, *flags]
    if flags:
        classes.append("flagged")
    if mention["confidence"] < UNSURE:
        classes.append("unsure")
    facts = [f"{mention['name']} ({mention['concept']})", f"confidence {mention['confidence']:.2f}"]
    about = escape(", ".join(facts + [MEANINGS[flag] for flag in flags]))
    badge = f' data-flags="{_badge(flags)}"' if flags else ""
    first = f' id="m{mention["anchor"]}" tabindex="0"{badge}' if start == mention["start"] else ""
    return (
        f'<mark class="{" ".join(classes)}"{first} data-group="{group}" aria-description="{about}">'
        f'<span data-about="{about}" aria-hidden="true"></span>'
    )


def _table(mentions: list[Mention]) -> str:
    if not mentions:
        return '<div class="none">No mentions</div>'
    titles = "".join(f"<th>{title}</th>" for title in ("Text", "Name", "Concept", "Code", "Group", "Confidence"))
    return (
        f"<details><summary>Table of mentions ({len(mentions)})</summary>"
        f"<table><thead><tr>{titles}</tr></thead><tbody>{''.join(map(_row, mentions))}</tbody></table></details>"
    )


def _row(mention: Mention) -> str:
    flags = _flags(mention)
    badge = f"<b>{_badge(flags)}</b> " if flags else ""
    link = f'{badge}<a href="#m{mention["anchor"]}">{escape(mention["text"])}</a>'
    fields = (escape(mention[column] or "") for column in ("name", "concept", "code", "group"))
    cells = "".join(f"<td>{cell}</td>" for cell in (link, *fields, f"{mention['confidence']:.2f}"))
    return f'<tr class="{"flagged" if flags else ""}">{cells}</tr>'


def _flags(mention: Mention) -> list[str]:
    return [flag for flag in FLAGS if mention[flag]]


def _badge(flags: list[str]) -> str:
    return ", ".join(BADGES[flag] for flag in flags)
