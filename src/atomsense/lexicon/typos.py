"""Find the known texts that are one typo from another: two letters swapped, or one wrong, lost or added."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from atomsense.lexicon.keys import BASE, Keys, KeyTable
from atomsense.runtime.compiling import compiled
from atomsense.runtime.lookup import Indices
from atomsense.text.packing import as_bytes

# In letters. A shorter text is one typo from many others, and a longer one is found by its vector anyway.
SWAPS_FROM, OTHER_TYPOS_FROM, LONGEST = 4, 6, 60
FIRST_LETTER, LAST_LETTER = ord("a"), ord("z")  # another digit makes another concept
MOST_EDITS = (LONGEST + 1) * 54


def meant(texts: Sequence[str], known: KeyTable) -> tuple[Indices, Keys]:
    """The row of a text and the key of a known one, wherever those are one typo apart. `known` has `spelling_keys`."""
    return _known_edits(*as_bytes(texts), known.keys, known.buckets)


@compiled
def _known_edits(
    data: NDArray[np.uint8], edges: Indices, keys: Keys, buckets: NDArray[np.int32]
) -> tuple[Indices, Keys]:
    rows = []
    found = []
    edits = np.empty(MOST_EDITS, np.uint64)
    for row in range(len(edges) - 1):
        text = data[edges[row] : edges[row + 1]]
        if SWAPS_FROM <= len(text) <= LONGEST:
            for key in edits[: _edit_keys(text, edits)]:
                if _holds(keys, buckets, key):
                    rows.append(row)
                    found.append(key)
    return np.array(rows, np.int64), np.array(found, np.uint64)


@compiled
def _edit_keys(text: NDArray[np.uint8], out: Keys) -> int:
    """Write the key of each edit, and return their number. Each is the text up to a place, and then another tail."""
    tails = np.zeros(len(text) + 1, np.uint64)  # the key of the text from each place on
    for place in range(len(text) - 1, -1, -1):
        tails[place] = _before(text[place], tails[place + 1])
    count = 0
    head = np.uint64(0)
    power = np.uint64(1)
    for place in range(len(text) + 1):
        if _is_letter(text, place) and _is_letter(text, place + 1) and text[place] != text[place + 1]:
            out[count] = head + power * _before(text[place + 1], _before(text[place], tails[place + 2]))
            count += 1
        if len(text) >= OTHER_TYPOS_FROM:
            for letter in range(FIRST_LETTER, LAST_LETTER + 1):
                out[count] = head + power * _before(letter, tails[place])
                count += 1
                if _is_letter(text, place) and letter != text[place]:
                    out[count] = head + power * _before(letter, tails[place + 1])
                    count += 1
            if _is_letter(text, place):
                out[count] = head + power * tails[place + 1]
                count += 1
        if place < len(text):
            power *= BASE
            head += power * np.uint64(text[place])
    return count


@compiled
def _holds(keys: Keys, buckets: NDArray[np.int32], key: np.uint64) -> bool:
    bucket = np.int64((key >> np.uint64(32)) * np.uint64(len(buckets) - 1) >> np.uint64(32))
    for place in range(buckets[bucket], buckets[bucket + 1]):  # noqa: SIM110  numba has no generators
        if keys[place] == key:
            return True
    return False


@compiled
def _before(letter: int, tail: np.uint64) -> np.uint64:
    """The key of a text, with one more letter in front."""
    return (np.uint64(letter) + tail) * BASE


@compiled
def _is_letter(text: NDArray[np.uint8], place: int) -> bool:
    return bool(place < len(text) and FIRST_LETTER <= text[place] <= LAST_LETTER)
