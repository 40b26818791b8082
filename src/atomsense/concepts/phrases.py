"""What else a name may be read as, when it has alternatives, asides or the wording of a form or a classification."""

import re

from atomsense.text.normalising import clean

MOST_PHRASES = 6
_LABEL = re.compile(r"^.*\w{3}\)?: (?=.*\w{3})")  # "Illness, self-reported: gout"
_CODE = re.compile(r"^(?:[a-z]\d\d(?:\.\d+)?|\d{3}\.\d+) (?:- )?(?=[a-z]{3})")  # "K80 Cholelithiasis"
_ASIDE = re.compile(r" [(\[]([^()\[\]]+)[)\]](?=$|[ ,])")  # not the brackets inside a chemical's name
_VAGUE = re.compile(
    r"^(?:other (?:and |or )?)?(?:(?:un)?specified )?(?:forms of |types of )?"
    r"|,? (?:in (?:other )?(?:diseases|conditions) classified elsewhere|not elsewhere classified|nos|nec)\b.*"
    r"|,? (?:of |with )?(?:other (?:and |or ))?(?:\w+ )??unspecified\b.*"
    r"|,? (?:without|excluding|including|not specified as) .*"
)
_ALTERNATIVE = re.compile(r"(?<=[a-z]{2})(?: ?/ ?| or | and/or |; | \+/- )(?=[a-z]{2})")
_ANY_SIGN = re.compile(r"[/;:]| [(\[]| or |^.\d\d|other|specified|classified| n(?:os|ec)|without|cluding|s of ")


def phrases(name: str) -> list[str]:
    """Other readings, in lower case. Most names have none.

    >>> phrases("Sleeplessness / insomnia"), phrases("Essential (primary) hypertension")
    (['sleeplessness', 'insomnia'], ['essential hypertension'])
    >>> phrases("kidney/ureter stone")
    ['kidney', 'ureter stone', 'kidney stone']
    """
    whole = clean(name).casefold()
    if not _ANY_SIGN.search(whole):
        return []
    stated = _CODE.sub("", _LABEL.sub("", whole))
    found = [core := _VAGUE.sub("", _ASIDE.sub("", stated))]
    if len(parts := _ALTERNATIVE.split(core)) > 1:
        found = parts + _completed(parts)
    # A closing aside may be another name for the whole. One word, such as "(left)" or "(finding)", seldom is.
    found += [aside[1] for aside in _ASIDE.finditer(stated) if aside.end() == len(stated) and " " in aside[1]]
    return [phrase for phrase in dict.fromkeys(found) if phrase and phrase != whole][:MOST_PHRASES]


def _completed(parts: list[str]) -> list[str]:
    """Alternatives of one word may share the last one's ending, or the first one's beginning."""
    beginning, ending = parts[0].rpartition(" ")[0], parts[-1].partition(" ")[2]
    ended = [f"{part} {ending}" for part in parts[:-1] if ending and " " not in part]
    return ended + [f"{beginning} {part}" for part in parts[1:] if beginning and " " not in part]
