"""The forms of a name that the experts read. None of them keeps its case, but for `cased`."""

import re
from collections.abc import Callable

import polars as pl

from atomsense.text.normalising import clean
from atomsense.text.wording import wording, wordings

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
    folded = [name.casefold() for name in names]
    cased = [name if SYMBOL.search(name) else lower for name, lower in zip(names, folded, strict=True)]
    # The head is the last word before any qualifier: `cell` for "mast cells, cultured".
    lasts = [QUALIFIER.sub("", name).rpartition(" ")[2] for name in folded]
    heads = {last: wording(last).rpartition(" ")[2] for last in set(lasts)}
    forms = {"cased": cased, "folded": folded, "head": [heads[last] for last in lasts]}
    columns = [pl.Series(name, values, pl.String) for name, values in forms.items()]
    return pl.DataFrame([*columns, wordings(columns[1]).alias("words")])
