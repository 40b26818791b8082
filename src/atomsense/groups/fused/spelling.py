"""The forms of a name that the experts read. None of them keeps its case, but for `cased`."""

import re
from collections.abc import Callable

import polars as pl

from atomsense.text.normalising import clean
from atomsense.text.wording import wording

Speller = Callable[[pl.DataFrame], pl.DataFrame]
QUALIFIER = re.compile(r"(?:, | of | in | with | for | \().*")
SYMBOL = re.compile(r"[A-Za-z][A-Z]")
NAMES_AT_ONCE = 200_000


def spelt(terms: pl.DataFrame) -> pl.DataFrame:
    """Add `folded`, its normalised `words`, their `head`, and `cased`, which tells `MAP` from `Map` and `map`."""
    starts = range(0, len(terms) or 1, NAMES_AT_ONCE)
    return terms.hstack(pl.concat(_forms(terms["name"].slice(start, NAMES_AT_ONCE).to_list()) for start in starts))


def _forms(names: list[str]) -> pl.DataFrame:
    names = [clean(name) for name in names]
    folded = [name.lower() for name in names]
    words = [wording(name) for name in folded]
    forms = {
        "cased": [name if SYMBOL.search(name) else lower for name, lower in zip(names, folded, strict=True)],
        "folded": folded,
        "words": words,
        "head": [_head(name, own) for name, own in zip(folded, words, strict=True)],
    }
    return pl.DataFrame([pl.Series(name, values, pl.String) for name, values in forms.items()])


def _head(name: str, words: str) -> str:
    """The last word before any qualifier: `cell` for "mast cells, cultured"."""
    if qualifier := QUALIFIER.search(name):
        words = wording(name[: qualifier.start()].rpartition(" ")[2])
    return words.rpartition(" ")[2]
