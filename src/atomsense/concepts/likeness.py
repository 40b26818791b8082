"""How alike two wordings are, word by word. A word counts for as much as the encoder lets it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import distance
from rapidfuzz.process import cpdist

from atomsense.encoders.names import MOST_BYTES, NameEncoder, Vectors
from atomsense.runtime.compiling import compiled
from atomsense.text.hashing import Places, as_bytes, hashes

SPELLING = {"ratio": distance.Indel.normalized_similarity, "prefix": distance.Prefix.normalized_similarity}
# For our words in theirs and then for theirs in ours: the share that is there, the share that has a near word, how near
# the worst-matched word comes, and whether every number and lone letter is there.
SIDE = ("covered", "nearly_covered", "weakest", "marks")
LIKENESS = (*SIDE, *(f"its_{name}" for name in SIDE), "numbers", "initials", *SPELLING)
NUMBER = 2  # a word's mark; that of a lone letter is 1


def likeness(texts: pl.Series, ours: Places, theirs: Places, encoder: NameEncoder) -> NDArray[np.float32]:
    """The `LIKENESS` of each pair of rows of `texts`. More is always more alike."""
    texts = texts.str.head(MOST_BYTES)
    split = texts.str.split(" ")
    starts, words = np.r_[0, split.list.len().to_numpy().cumsum(dtype=np.int64)], split.explode()
    _, firsts, numbers = np.unique(hashes(words), return_index=True, return_inverse=True)
    distinct = words.gather(firsts)
    data, edges = as_bytes(distinct)
    initials = np.r_[data, 0][edges[:-1]].astype(np.int64)
    marks = np.where((initials >= ord("0")) & (initials <= ord("9")), NUMBER, np.diff(edges) == 1)
    found = np.empty((len(ours), len(LIKENESS)), np.float32)
    _by_word(starts, numbers, *encoder.weigh(distinct), marks, ours, theirs, found)
    found[:, LIKENESS.index("initials")] = _by_initials(*as_bytes(texts), starts, initials[numbers], ours, theirs)
    listed = np.array(texts.to_list(), object)
    for name, scorer in SPELLING.items():
        found[:, LIKENESS.index(name)] = cpdist(listed[ours], listed[theirs], scorer=scorer)
    return found


@compiled
def _by_initials(
    data: NDArray[np.uint8], edges: Places, starts: Places, initials: Places, ours: Places, theirs: Places
) -> NDArray[np.float32]:
    """Where one text's letters are initials of the other's words, the share of those words."""
    found = np.zeros(len(ours), np.float32)
    for pair in range(len(ours)):
        for one, other in ((ours[pair], theirs[pair]), (theirs[pair], ours[pair])):
            letter, end = edges[one], edges[one + 1]
            for word in range(starts[other], starts[other + 1]):
                letter += letter < end and data[letter] == initials[word]
            if letter == end > edges[one] + 1:
                found[pair] = (end - edges[one]) / (starts[other + 1] - starts[other])
    return found


@compiled
def _by_word(
    starts: Places,
    words: Places,
    vectors: Vectors,
    weights: NDArray[np.float32],
    marks: Places,
    ours: Places,
    theirs: Places,
    out: NDArray[np.float32],
) -> None:
    for pair in range(len(ours)):
        one, other = words[starts[ours[pair]] : starts[ours[pair] + 1]], words[starts[theirs[pair]] :]
        other = other[: starts[theirs[pair] + 1] - starts[theirs[pair]]]
        _side(one, other, vectors, weights, marks, out[pair, :4])
        _side(other, one, vectors, weights, marks, out[pair, 4:8])
        out[pair, 8] = _numbers(one, marks) == _numbers(other, marks)


@compiled
def _numbers(words: Places, marks: Places) -> int:
    """A hash of the numbers, in their order."""
    found = 0
    for word in words:
        if marks[word] == NUMBER:
            found = found * 1_000_003 + word + 1
    return found


@compiled
def _side(
    one: Places, other: Places, vectors: Vectors, weights: NDArray[np.float32], marks: Places, out: NDArray[np.float32]
) -> None:
    total = same = near = 0.0
    weakest = all_marks = 1.0
    for word in one:
        closest, weight = 1.0, weights[word] ** 2
        if word in other:
            same += weight
        else:
            closest, all_marks = 0.0, 0.0 if marks[word] else all_marks
            for rival in other:
                if rival not in one:
                    cosine = np.float32(0)
                    for column in range(vectors.shape[1]):
                        cosine += vectors[word, column] * vectors[rival, column]
                    closest = max(closest, float(cosine))
        total, near, weakest = total + weight, near + weight * closest, min(weakest, closest)
    out[0], out[1], out[2], out[3] = same / total, near / total, weakest, all_marks
