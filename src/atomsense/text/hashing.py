"""64-bit hashes of texts and of their n-grams. Stored models hold them, so they must never change."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.runtime.compiling import compiled
from atomsense.text.packing import Texts, as_bytes

Hashes = NDArray[np.uint64]
Places = NDArray[np.int64]
SPACE = ord(" ")


def hashes(texts: Texts) -> Hashes:
    """One for each text. A null counts as empty."""
    return _whole(*as_bytes(texts))


def word_ngrams(texts: Texts, length: int) -> tuple[Places, Places, Hashes]:
    """Row, first word and hash of each distinct run of `length` words. The hash is that of the run as a text."""
    return _word_ngrams(*as_bytes(texts), length)


def fasttext_ngrams(words: pl.Series, shortest: int, longest: int) -> tuple[Places, Places]:
    """Row and fastText's own 32-bit hash of each character n-gram. gensim gives the same, a word at a time."""
    return _fasttext_ngrams(*as_bytes("<" + words + ">"), shortest, longest)


@compiled
def span_hash(data: NDArray[np.uint8], start: int, end: int) -> np.uint64:
    """FNV-1a, and then SplitMix64's finaliser, so that any bits serve as a bucket."""
    bits = np.uint64(0xCBF29CE484222325)
    for place in range(start, end):
        bits = (bits ^ np.uint64(data[place])) * np.uint64(0x100000001B3)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return bits ^ (bits >> np.uint64(31))


@compiled
def _whole(data: NDArray[np.uint8], edges: Places) -> Hashes:
    found = np.empty(len(edges) - 1, np.uint64)
    for row in range(len(found)):
        found[row] = span_hash(data, edges[row], edges[row + 1])
    return found


@compiled
def _word_ngrams(data: NDArray[np.uint8], edges: Places, length: int) -> tuple[Places, Places, Hashes]:
    most = len(edges)
    longest = 0
    for byte in data:
        most += byte == SPACE
    for row in range(len(edges) - 1):
        longest = max(longest, edges[row + 1] - edges[row])
    slots = np.full(2 * longest + 2, -1)  # a hash table of places in `found`; those of earlier rows count as free
    rows = np.empty(most, np.int64)
    firsts = np.empty(most, np.int64)
    found = np.empty(most, np.uint64)
    starts = np.empty(length, np.int64)
    size = 0
    for row in range(len(edges) - 1):
        start = edges[row]
        end = edges[row + 1]
        words = 0
        own = size
        for place in range(start + 1, end + 1):
            if place < end and data[place] != SPACE:
                continue
            starts[words % length] = start
            start = place + 1
            words = words + 1
            if words >= length:
                found[size] = span_hash(data, starts[words % length], place)
                rows[size] = row
                firsts[size] = words - length
                slot = np.int64(found[size] >> np.uint64(32)) * len(slots) >> 32
                while slots[slot] >= own and found[slots[slot]] != found[size]:
                    slot = (slot + 1) % len(slots)
                if slots[slot] < own:
                    slots[slot] = size
                    size = size + 1
    return rows[:size], firsts[:size], found[:size]


@compiled
def _fasttext_ngrams(data: NDArray[np.uint8], edges: Places, shortest: int, longest: int) -> tuple[Places, Places]:
    most = len(data) * (longest - shortest + 1)
    rows = np.empty(most, np.int64)
    found = np.empty(most, np.int64)
    size = 0
    for row in range(len(edges) - 1):
        first, end = edges[row], edges[row + 1]
        for start in range(first, end):
            bits = np.int64(0x811C9DC5)
            letters = 0
            for place in range(start, start if _continues(data[start]) else end):
                bits = ((bits ^ np.int64(np.int8(data[place]))) * 0x1000193) & 0xFFFFFFFF  # its bytes are signed
                if place + 1 < end and _continues(data[place + 1]):
                    continue
                letters += 1
                if letters >= shortest and (letters > 1 or first < start < end - 1):
                    rows[size], found[size] = row, bits
                    size += 1
                if letters == longest:
                    break
    return rows[:size], found[:size]


@compiled
def _continues(byte: int) -> bool:
    return byte & 0xC0 == 0x80
