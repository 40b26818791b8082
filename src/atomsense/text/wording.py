"""What a name says, apart from how it was written: the normaliser, and the conventions of terminologies on top."""

import re
from collections.abc import Iterable
from functools import lru_cache

import polars as pl

from atomsense.text.normalising import POSSESSIVE, WORD, clean, key

ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii", "xiv", "xv"]
ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
CARDINALS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
NUMERALS = {
    word: str(number)
    for words in (ROMAN, ORDINALS, CARDINALS)
    for number, word in enumerate(words, 1)
    if word not in ("v", "x")
}
# V and X are letters unless they count something: "factor X", but "chromosome X".
_COUNTED = re.compile(r"\b(type|factor|class|grade|stage|nerve|complex|collagen|group) ([vx])\b")
_UNSPECIFIED = re.compile(r"(?<=\w) (?:nos|nec|not elsewhere classified|not otherwise specified|unspecified)$")
_ORDINAL_ENDING = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")
_PIECE = re.compile(r"\d+|\D+")
_PLUS = re.compile(r"(?<=\w)\+(?!\w)|\(\+\)")
# Where a name is more than its runs of letters and digits.
_SPECIAL_NAME = r"[^ -~]|'s|\+|\(-\)|\((?:r|tm)\)(?:$|[ .])|[0-9](?:st|nd|rd|th)"
_SPECIAL_WORDING = rf"{_COUNTED.pattern}|(?:nos|nec|ified)$"
IN_BULK_FROM, NAMES_AT_ONCE = 2_000, 200_000


@lru_cache(maxsize=1 << 13)  # each expert asks for the names of the same batch
def wording(name: str) -> str:
    """Word keys between single spaces, with numbers as digits and words of their own, and without a closing NOS.

    >>> wording("Coagulation Factor VIII, NOS."), wording("IL6+ tumours")
    ('coagulation factor 8', 'il 6 positive tumor')
    """
    text = POSSESSIVE.sub("", clean(name).casefold())
    if "+" in text or "(-)" in text:
        text = _PLUS.sub(" positive ", text).replace("(-)", " negative ")
    text = " ".join(map(_spelt, WORD.findall(text)))
    if " v" in text or " x" in text:
        text = _COUNTED.sub(lambda found: f"{found[1]} {ROMAN.index(found[2]) + 1}", text)
    return _UNSPECIFIED.sub("", text) if text.endswith(("nos", "nec", "ified")) else text


def wordings(names: Iterable[str | None]) -> pl.Series:
    """A missing name has no words. In a long column, the plain names are done all at once."""
    if not isinstance(names, pl.Series) or len(names) < IN_BULK_FROM:
        return pl.Series("wording", [wording(name or "") for name in names], pl.String)
    parts = (names.slice(start, NAMES_AT_ONCE) for start in range(0, len(names), NAMES_AT_ONCE))
    return pl.concat(map(_in_bulk, parts), rechunk=True)


def _in_bulk(names: pl.Series) -> pl.Series:
    lower = names.cast(pl.String).fill_null("").str.to_lowercase()
    pieces = lower.str.extract_all("[a-z]+|[0-9]+")
    distinct = pieces.explode().drop_nulls().unique()
    spelt = pl.Series([_spelt(piece) for piece in distinct.to_list()], dtype=pl.String)
    changed = distinct != spelt
    texts = pieces.list.eval(pl.element().replace(distinct.filter(changed), spelt.filter(changed))).list.join(" ")
    special = (lower.str.contains(_SPECIAL_NAME) | texts.str.contains(_SPECIAL_WORDING)).arg_true()
    return texts.scatter(special, pl.Series(map(wording, names.gather(special)), dtype=pl.String)).rename("wording")


@lru_cache(maxsize=1 << 19)
def _spelt(word: str) -> str:
    if word.isalpha():
        return NUMERALS.get(word) or key(word)
    return " ".join([NUMERALS.get(piece) or key(piece) for piece in _PIECE.findall(_ORDINAL_ENDING.sub("", word))])
