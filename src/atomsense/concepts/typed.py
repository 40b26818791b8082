"""Known names as a person might type them, or a form might have them. A release has no examples of that."""

import re
from string import ascii_lowercase

import numpy as np

FRAMES = (
    *("{name} / {synonym}", "{name}/{synonym}", "{name} ({synonym})", "{name} or {synonym}", "{name} / {stranger}"),
    *("{name}, unspecified", "Other {name}", "Unspecified {name}", "{name}, not elsewhere classified", "{name}s"),
    *("{stranger}: {name}", "{name} ({word})", "{name} without {stranger}", "{code} {name}", "{name}, NOS"),
)
MISTYPED = 0.4
_INSIDE_A_WORD = re.compile(r"(?<=[a-zA-Z])[a-zA-Z](?=[a-zA-Z])")


def as_typed(name: str, synonym: str, stranger: str, rng: np.random.Generator) -> str:
    """`stranger` is the name of another concept."""
    places = [found.start() for found in _INSIDE_A_WORD.finditer(name)]
    if places and rng.random() < MISTYPED:
        at, letter = int(rng.choice(places)), ascii_lowercase[rng.integers(26)]
        swapped, own = name[at + 1] + name[at], name[at : at + 2]
        slips = swapped, swapped, own[1], letter + own[1], letter + own
        return name[:at] + slips[rng.integers(len(slips))] + name[at + 2 :]
    code = f"{ascii_lowercase[rng.integers(26)]}{rng.integers(10, 100)}"
    frame = FRAMES[rng.integers(len(FRAMES))]
    return frame.format(name=name, synonym=synonym, stranger=stranger, word=stranger.rpartition(" ")[2], code=code)
