"""Names as a person might type them, or a form might have them. A release has no examples of that."""

import re
from string import ascii_lowercase

import numpy as np

SAME = (
    *("{name} / {synonym}", "{name}/{synonym}", "{name} ({synonym})", "{name} or {synonym}", "{name} / {stranger}"),
    *("{name}, unspecified", "Unspecified {name}", "{name}, not elsewhere classified", "{name}s"),
    *("{stranger}: {name}", "{name} ({word})", "{code} {name}", "{inverted}", "{inverted}", "{name} NOS"),
)
NARROWER = (
    *("Other {name}", "{name} without {stranger}", "{name} and {stranger}", "{name} of {word}", "{word} {name}"),
    "{name}, {word}",
)
MISTYPED = 0.35
_INSIDE_A_WORD = re.compile(r"[a-zA-Z](?=[a-zA-Z])")


def as_typed(name: str, synonym: str, stranger: str, rng: np.random.Generator) -> tuple[str, bool]:
    """A variant, and whether it still means the concept and not a narrower one. `stranger` names another concept."""
    places = [found.start() for found in _INSIDE_A_WORD.finditer(name)]
    if places and rng.random() < MISTYPED:
        at = places[rng.integers(len(places))]
        letter = ascii_lowercase[rng.integers(26)]
        swapped = name[at + 1] + name[at]
        own = name[at : at + 2]
        typos = swapped, swapped, own[0], own[0] + letter, own[0] + letter + own[1]
        return name[:at] + typos[rng.integers(len(typos))] + name[at + 2 :], True
    code = f"{ascii_lowercase[rng.integers(26)]}{rng.integers(10, 100)}"
    frame = (*SAME, *NARROWER)[rng.integers(len(SAME) + len(NARROWER))]
    word = stranger.partition(" ")[0]
    inverted = ", ".join(name.rsplit(" ", 1)[::-1])
    typed = frame.format(name=name, synonym=synonym, stranger=stranger, word=word, code=code, inverted=inverted)
    return typed, frame in SAME
