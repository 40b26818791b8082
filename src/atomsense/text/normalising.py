"""The one way in which names and running text become words. Stored models hold its output."""

import re
import unicodedata
from functools import lru_cache

WORD = re.compile(r"[^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*")
POSSESSIVE = re.compile(r"['\u2019]s\b")
GREEK = dict(zip("αβγδεκμω", ["alpha", "beta", "gamma", "delta", "epsilon", "kappa", "mu", "omega"], strict=True))
STOP_WORDS = frozenset(["of", "and", "with", "for", "to", "in", "by", "on", "the"])

_GREEK = str.maketrans(GREEK)
_UNSEEN = re.compile(r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe00-\ufe0f\ufeff\u00ae\u2122\u2120\u00a9]")
_TRADEMARK = re.compile(r" ?\((?:R|TM)\)(?=$|[ .])", re.IGNORECASE)
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(\w{2})ies$", r"\1y"),
        (r"(ss|x|sh|tch|us)es$", r"\1"),
        (r"(\w{3}[oyaie])ses$", r"\1sis"),
        (r"(\w{2}[^\Wsui]|\w[^\Ws]ase)s$", r"\1"),
        (r"(\w{3}[oyaie])se$", r"\1sis"),  # "diseases" has just become "diseasis", and so must "disease"
        (r"[ao]e(\w{2})", r"e\1"),
        (r"(\w{3})our$", r"\1or"),
        (r"sulph", "sulf"),
    )
]
_RESPELT = re.compile(r"se?$|[ao]e|our$|sulph")


def clean(name: str) -> str:
    """A name as it was meant, in its own case: without invisible characters, trademark signs or a closing full stop.

    >>> clean("LASIX\u00ae  tablets.")
    'LASIX tablets'
    """
    if not name.isascii():
        name = unicodedata.normalize("NFKC", _UNSEEN.sub("", name))
    if ")" in name:
        name = _TRADEMARK.sub("", name) or name
    return " ".join(name.split()).rstrip(". ")


@lru_cache(maxsize=1 << 20)
def key(word: str) -> str:
    """What the spellings of a word share. It ignores case, accents, plurals and British spelling.

    >>> key("Tumours"), key("Sjögren")
    ('tumor', 'sjogren')
    """
    if not word.isascii():
        letters = (letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
        word = "".join(letters).lower().translate(_GREEK)
    word = word.lower()
    if _RESPELT.search(word):
        for pattern, replacement in _SPELLINGS:
            word = pattern.sub(replacement, word)
    return word


def normalise(name: str) -> str:
    """The keys of a clean name's words, between single spaces.

    >>> normalise("Wilms's tumours, bilateral")
    'wilm tumor bilateral'
    """
    return " ".join(map(key, WORD.findall(POSSESSIVE.sub("", name.lower()))))
