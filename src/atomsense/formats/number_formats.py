"""What a spreadsheet shows of a stored value. A code that looks like a number keeps its zeros only in its format."""

import re
from datetime import datetime
from typing import Any

from openpyxl.utils.escape import unescape

DIGITS = 15  # that a spreadsheet keeps of a number
_UNSEEN = re.compile(r"\[[^]]*]|[_*].|;.*")  # colours, padding, and the sections for negative numbers and text
_LITERAL = r'"[^"]*"|\\.|[- ():]'
_CODE = re.compile(rf"(?P<whole>(?:{_LITERAL}|[0#?])*)(?:\.(?P<decimals>[0#?]*))?(?P<suffix>(?:{_LITERAL})*)")
# What Excel shows after it has taken a typed `SEPT2` or `MARCH1` for a date.
PARTIAL_DATES = {"d-mmm": "{0.day}-{0:%b}", "dd-mmm": "{0:%d-%b}", "mmm-yy": "{0:%b-%y}"}


def shown(value: Any, format: str) -> str:
    """A cell as text. It is never rounded, and a whole date is written in one way whatever its format.

    >>> shown(7, "000"), shown(780.6, "0.00"), shown(8.1, '"V"00.0'), shown(0.125, "0.0")
    ('007', '780.60', 'V08.1', '0.125')
    """
    if isinstance(value, str):
        return str(unescape(value))
    if isinstance(value, datetime):
        partial = PARTIAL_DATES.get(_UNSEEN.sub("", format).replace("\\", "").lower())
        return partial.format(value) if partial else value.isoformat(" ").removesuffix(" 00:00:00")
    if type(value) not in (int, float):
        return str(value)
    number = str(int(value)) if abs(value) < 1e18 and value == int(value) else f"{value:.{DIGITS}g}"
    code = _CODE.fullmatch(_UNSEEN.sub("", format))
    if not code or not re.fullmatch(r"[\d.]+", number):
        return number
    whole, _, decimals = number.partition(".")
    decimals = decimals.ljust((code["decimals"] or "").count("0"), "0")
    return _filled(code["whole"], whole) + (f".{decimals}" if decimals else "") + _filled(code["suffix"], "")


def _filled(pattern: str, digits: str) -> str:
    """Digits take the places in a pattern from the right. The leftmost place takes all that remain."""
    parts = re.findall(rf"{_LITERAL}|.", pattern)
    places = [number for number, part in enumerate(parts) if part in ("0", "#", "?")]
    texts = [part.strip('"').removeprefix("\\") for part in parts]
    for place in reversed(places):
        taken = digits if place == places[0] else digits[-1:]
        digits = digits.removesuffix(taken)
        texts[place] = taken or ("0" if parts[place] == "0" else "")
    return "".join(texts) + digits
