"""The forms of a name that the experts read. None of them keeps its case, but for `cased`."""

import re
from collections.abc import Callable
from enum import StrEnum

import polars as pl

from atomsense.groups.paper.waterfall import as_written
from atomsense.text.normalising import LETTERS, clean, normalise, standard_spelling, without_accents

QUALIFIER = re.compile(r"(?:, | of | in | with | for | \().*")
SYMBOL = re.compile(r"[A-Za-z][A-Z]")
NAMES_AT_ONCE = 200_000


class Spelling(StrEnum):
    """How a model's words were spelt when they were counted. It holds only their hashes, so this cannot change."""

    NORMALISED = "normalised"
    UNSPLIT = "unsplit"  # in format 3: numbers stay in their words, and signs are dropped
    AS_WRITTEN = "as written"  # in format 2


def spelt(terms: pl.DataFrame, spelling: Spelling = Spelling.NORMALISED) -> pl.DataFrame:
    """Add `folded`, its `words`, their `head`, and `cased`, which tells `MAP` from `Map` and `map`."""
    if spelling == Spelling.AS_WRITTEN:
        head = pl.col("words").str.replace(QUALIFIER.pattern, "").str.split(" ").list.last().str.strip_suffix("s")
        return as_written(terms).with_columns(head=head, folded="name")
    words_of = normalise if spelling == Spelling.NORMALISED else _unsplit
    parts = (terms["name"].slice(start, NAMES_AT_ONCE) for start in range(0, len(terms) or 1, NAMES_AT_ONCE))
    return terms.hstack(pl.concat(_forms(names.to_list(), words_of) for names in parts))


def ngram_texts(terms: pl.DataFrame, spelling: Spelling) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Of spelt terms, the texts whose characters, words and shapes the n-grams read."""
    if spelling == Spelling.AS_WRITTEN:
        return terms["words"], terms["words"].str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars(), terms["name"]
    return terms["folded"], terms["words"], terms["folded"]


def _forms(names: list[str], words_of: Callable[[str], str]) -> pl.DataFrame:
    names = [clean(name) for name in names]
    folded = [name.casefold() for name in names]
    # The head is the last word before any qualifier: `cell` for "mast cells, cultured".
    lasts = [QUALIFIER.sub("", name).rpartition(" ")[2] for name in folded]
    heads = {last: words_of(last).rpartition(" ")[2] for last in set(lasts)}
    forms = {
        "cased": [name if SYMBOL.search(name) else lower for name, lower in zip(names, folded, strict=True)],
        "folded": folded,
        "head": [heads[last] for last in lasts],
        "words": list(map(words_of, folded)),
    }
    return pl.DataFrame([pl.Series(name, values, pl.String) for name, values in forms.items()])


def _unsplit(name: str) -> str:
    words = re.findall(LETTERS, re.sub(r"['\u2019]s\b", "", name))
    return " ".join(standard_spelling(without_accents(word)) for word in words)
