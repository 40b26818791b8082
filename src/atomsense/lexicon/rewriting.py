"""What else a name may be read as: by the conventions of terminologies, of forms, and of lists."""

import re

from atomsense.text.normalising import LETTERS, clean

# These say only that nothing more is known, or what kind of thing a name is.
UNSPECIFIC = ("nos", "nec", "not elsewhere classified", "not otherwise specified", "unspecified")
TAGS = ("disorder", "disease", "finding", "procedure", "substance")
# The endings of disorders, and of their adjectives.
ADJECTIVES = {
    "tension": "tensive",
    "ulsion": "ulsive",
    "ulsions": "ulsive",
    "icity": "ic",
    "pathy": "pathic",
    "phaly": "phalic",
    "galy": "galic",
    "epsy": "eptic",
    "osis": "otic",
    "etes": "etic",
    "ia": "ic",
}
# What a classification puts before or after a name, to say that its code takes what no other does.
VAGUE_BEGINNING = r"^(?:other (?:and |or )?)?(?:(?:un)?specified )?(?:forms of |types of )?"
VAGUE_ENDINGS = (
    r"in (?:other )?(?:diseases|conditions) classified elsewhere",
    r"(?:of |with )?(?:other (?:and |or ))?(?:\w+ )??unspecified",
    *UNSPECIFIC,
    *("without", "excluding", "including", "not specified as"),
)
MOST_READINGS = 6
MOST_SHARED = 2  # words of a name that an item beside it may replace

_ENDING = re.compile(rf"(?<=\w)[ ,(]+(?:{'|'.join(UNSPECIFIC)})\)?$| \((?:{'|'.join(TAGS)})\)$", re.IGNORECASE)
_INVERTED = re.compile(r"[^,()]+(?:, [^,()]+){1,2}")
_LABEL = re.compile(r"^.*\w{3}\)?: (?=.*\w{3})")  # "Illness, self-reported: gout"
_CODE = re.compile(r"^(?:[a-z]\d\d(?:\.\d+)?|\d{3}\.\d+) (?:- )?(?=[a-z]{3})")  # "K80 Cholelithiasis"
_ASIDE = re.compile(r" [(\[]([^()\[\]]+)[)\]](?=$|[ ,])")  # not the brackets inside a chemical's name
_VAGUE = re.compile(rf"{VAGUE_BEGINNING}|,? (?:{'|'.join(VAGUE_ENDINGS)})\b.*")
_ALTERNATIVE = re.compile(r"(?<=[a-z]{2})(?: ?/ ?| or | and/or |; | \+/- )(?=[a-z]{2})")
_WORD = re.compile(LETTERS)


def unqualified(name: str) -> str:
    """
    >>> unqualified("Gout, NOS."), unqualified("Gout (disorder)")
    ('Gout', 'Gout')
    """
    name = clean(name)
    return _ENDING.sub("", name) if name.endswith((")", "S", "s", "C", "c", "ied", "IED")) else name


def other_forms(name: str, is_disorder: bool) -> list[str]:
    """How a text may write an `unqualified` name.

    >>> other_forms("Fever, Yellow", True), other_forms("Hypertension", True)
    (['Yellow Fever'], ['Hypertensive'])
    """
    if ", " in name and _INVERTED.fullmatch(name):
        return [" ".join(reversed(name.split(", ")))]
    if is_disorder and " " not in name:
        return [name.removesuffix(noun) + adjective for noun, adjective in ADJECTIVES.items() if name.endswith(noun)]
    return []


def readings(term: str) -> list[str]:
    """What a typed term may stand for besides itself, in lower case. Most terms have nothing.

    >>> readings("Sleeplessness / insomnia"), readings("Essential (primary) hypertension")
    (['sleeplessness', 'insomnia'], ['essential hypertension'])
    >>> readings("kidney/ureter stone")
    ['kidney', 'ureter stone', 'kidney stone']
    """
    whole = clean(term).casefold()
    stated = _CODE.sub("", _LABEL.sub("", whole) if ":" in whole else whole)
    items = _ALTERNATIVE.split(_VAGUE.sub("", _ASIDE.sub("", stated)))
    found = list(items)
    for item in items[:-1]:
        found += with_ending_of(items[-1], item)[:1]
    for item in items[1:]:
        found += with_beginning_of(items[0], item)[:1]
    # A closing aside may be another name for the whole. One word, such as "(left)" or "(finding)", seldom is.
    found += [aside[1] for aside in _ASIDE.finditer(stated) if aside.end() == len(stated) and " " in aside[1]]
    return [reading for reading in dict.fromkeys(found) if reading and reading != whole][:MOST_READINGS]


def with_ending_of(name: str, item: str) -> list[str]:
    """What a word that is listed before a name may stand for, as in "gastric and pancreatic cancer".

    >>> with_ending_of("pancreatic duct cancer", "gastric")
    ['gastric duct cancer', 'gastric cancer']
    """
    later_words = list(_WORD.finditer(name))[1 : 1 + MOST_SHARED]
    return [] if " " in item else [f"{item} {name[word.start() :]}" for word in later_words]


def with_beginning_of(name: str, item: str) -> list[str]:
    """The same for a word that is listed after a name, as in "hepatitis B or C"."""
    last_words = list(_WORD.finditer(name))[:0:-1][:MOST_SHARED]
    return [] if " " in item else [name[: word.start()] + item for word in last_words]
