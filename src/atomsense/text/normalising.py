"""The one way in which names and running text become words. Stored models hold its output."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

GREEK = dict(zip("αβγδεκμω", ["alpha", "beta", "gamma", "delta", "epsilon", "kappa", "mu", "omega"], strict=True))
ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii", "xiv", "xv"]
ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
CARDINALS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
NUMERALS = {word: str(number) for words in (ROMAN, ORDINALS, CARDINALS) for number, word in enumerate(words, 1)}
# V and X are letters, unless they count one of these: "factor X", but "chromosome X".
COUNTED = ("type", "factor", "class", "grade", "stage", "nerve", "complex", "collagen", "group")
SIGNS = {"+": "positive", "(+)": "positive", "-": "negative", "(-)": "negative"}
LONGEST_ACRONYM = 6

LETTERS = r"[^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*"
_AFTER_COUNTED = "|".join(rf"(?<=\b{word})" for word in COUNTED)
NUMERAL_AFTER = rf"(?:(?=[ -][vxVX]\b)(?i:{_AFTER_COUNTED})..)?"
_PLUS = r"(?<=\w)\+(?!\w)"
_MINUS = r"(?<=\w)(?<!\w{6})-(?=$|/| (?!(?i:and|or|to|vs|versus)\b))"  # as in "ER- cancer", but not "pre- and post-"
_POSSESSIVE = r"['\u2019][sS]\b"
WORD = re.compile(rf"{LETTERS}{NUMERAL_AFTER}|\([+-]\)|{_PLUS}|{_MINUS}|{_POSSESSIVE}")
UNSEEN = r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe00-\ufe0f\ufeff\u00ae\u2122\u2120\u00a9]"

_GREEK = str.maketrans(GREEK)
_UNSEEN = re.compile(UNSEEN)
_TRADEMARK = re.compile(r" ?\((?:R|TM)\)(?=$|[ .])", re.IGNORECASE)
_ORDINAL_ENDING = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")
_PIECE = re.compile(r"\d+|[^\W\d]+")
_CODE = re.compile(r"\d+[^\W\d]{1,2}|[^\W\d]{1,2}\d+")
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
_MAY_VARY = re.compile(r"se?$|[ao]e|our$|sulph")


@lru_cache(maxsize=1 << 15)  # several steps ask for the names of the same batch
def normalise(name: str) -> str:
    """A name's wording: what it says, apart from how it was written. Signs and numbers stay.

    >>> normalise("Wilms's tumours, type II."), normalise("IL6+ cells"), normalise("ER- cancer")
    ('wilm tumor type 2', 'il 6 positive cell', 'er negative cancer')
    """
    return " ".join(filter(None, map(key, WORD.findall(clean(name)))))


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


@lru_cache(maxsize=1 << 19)
def key(word: str) -> str:
    """The wording of one `WORD`. It ignores case, accents, plurals and British spelling, and sets numbers apart.

    >>> key("Tumours"), key("Sjögren"), key("CYP2D6"), key("3rd"), key("factor X")
    ('tumor', 'sjogren', 'cyp 2 d 6', '3', 'factor 10')
    """
    if word.islower() and word.isalpha() and word.isascii():  # as most are
        return _standard(word)
    if word in SIGNS:
        return SIGNS[word]
    if not word[0].isalnum():  # a possessive ending
        return ""
    if word[-2:-1] in (" ", "-"):
        return f"{key(word[:-2])} {NUMERALS[word[-1].lower()]}"
    word = without_accents(singular(word).casefold())
    return " ".join(map(_standard, _PIECE.findall(_ORDINAL_ENDING.sub("", word))))


def without_accents(word: str) -> str:
    if word.isascii():
        return word
    letters = (letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    return "".join(letters).lower()


def standard_spelling(word: str) -> str:
    """A word in lower case as an American singular, with its Greek letters spelt out."""
    if not word.isascii():
        word = word.translate(_GREEK)
    if _MAY_VARY.search(word):
        for pattern, replacement in _SPELLINGS:
            word = pattern.sub(replacement, word)
    return word


def singular(word: str) -> str:
    """Of an acronym, such as `NSAIDs`. Other words stay as they are."""
    is_plural = len(word) > 2 and word.endswith("s") and word[-2].isupper() and not word[:-2].islower()
    return word[:-1] if is_plural else word


@lru_cache(maxsize=1 << 17)
def case_mark(phrase: str) -> str:
    """The letters of an acronym or short code, whose case tells it from a word. Empty for anything else.

    >>> case_mark("MAPs"), case_mark("Map"), case_mark("9-MG")
    ('MAP', '', '9MG')
    """
    if phrase[1:].islower() and not any(map(str.isdigit, phrase)):
        return ""
    letters = singular("".join(filter(str.isalnum, phrase if phrase.isascii() else phrase.translate(_GREEK))))
    if not letters.isalpha():
        return letters if _CODE.fullmatch(letters) else ""
    if not 2 <= len(letters) <= LONGEST_ACRONYM:
        return ""
    has_inner_capital = any(before.isalpha() and letter.isupper() for before, letter in pairwise(phrase))
    return letters if has_inner_capital else ""


def _standard(piece: str) -> str:
    return NUMERALS[piece] if piece in NUMERALS and piece not in ("v", "x") else standard_spelling(piece)
