"""How alike two wordings are, word by word. A word counts for as much as the encoder lets it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import distance
from rapidfuzz.process import cpdist

from atomsense.encoders.names import MOST_BYTES, NameEncoder, Vectors
from atomsense.runtime.compiling import compiled
from atomsense.runtime.lookup import Indices
from atomsense.text.hashing import hashes
from atomsense.text.packing import as_bytes

# For our words in theirs: the share that is there, the share that has a near word, how near the worst-matched word
# comes, and whether every number and lone letter is there. With `its_`, the same for their words in ours.
COVERAGE = ("covered", "nearly_covered", "weakest", "labels")
LIKENESS = (*COVERAGE, *(f"its_{name}" for name in COVERAGE), "numbers", "ratio")

Floats = NDArray[np.float32]
Marks = NDArray[np.bool_]


def likeness(texts: pl.Series, ours: Indices, theirs: Indices, encoder: NameEncoder) -> dict[str, Floats]:
    """The `LIKENESS` of each pair of rows of `texts`. More is always more alike."""
    texts = texts.str.head(MOST_BYTES)
    split = texts.str.split(" ")
    starts = np.append(0, split.list.len().to_numpy().cumsum(dtype=np.int64))
    every_word = split.explode()
    _, firsts, words = np.unique(hashes(every_word), return_index=True, return_inverse=True)
    distinct = every_word.gather(firsts)
    data, edges = as_bytes(distinct)
    initials = np.append(data, 0)[edges[:-1]].astype(np.int64)
    is_number = (initials >= ord("0")) & (initials <= ord("9"))
    is_label = is_number | (np.diff(edges) == 1)
    vectors, weights = encoder.weigh(distinct)

    found: dict[str, Floats] = {}
    for prefix, one, other in (("", ours, theirs), ("its_", theirs, ours)):
        coverage = _coverage(starts, words, vectors, weights, is_label, one, other)
        found |= {prefix + name: values for name, values in zip(COVERAGE, coverage, strict=True)}
    numbers = _numbers(starts, words, is_number)
    found["numbers"] = (numbers[ours] == numbers[theirs]).astype(np.float32)
    listed = np.array(texts.to_list(), object)
    found["ratio"] = cpdist(listed[ours], listed[theirs], scorer=distance.Indel.normalized_similarity)
    return found


@compiled
def _coverage(
    starts: Indices, words: Indices, vectors: Vectors, weights: Floats, is_label: Marks, ours: Indices, theirs: Indices
) -> tuple[Floats, Floats, Floats, Floats]:
    covered = np.zeros(len(ours), np.float32)
    nearly_covered = np.zeros(len(ours), np.float32)
    weakest = np.ones(len(ours), np.float32)
    labels = np.ones(len(ours), np.float32)
    for pair in range(len(ours)):
        one = words[starts[ours[pair]] : starts[ours[pair] + 1]]
        other = words[starts[theirs[pair]] : starts[theirs[pair] + 1]]
        total = 0.0
        for word in one:
            weight = weights[word] ** 2
            total += weight
            closest = 1.0
            if word in other:
                covered[pair] += weight
            else:
                closest = _closest(word, other, one, vectors)
                if is_label[word]:
                    labels[pair] = 0
            nearly_covered[pair] += weight * closest
            weakest[pair] = min(weakest[pair], closest)
        covered[pair] /= total
        nearly_covered[pair] /= total
    return covered, nearly_covered, weakest, labels


@compiled
def _closest(word: int, others: Indices, matched: Indices, vectors: Vectors) -> float:
    """The highest cosine of a word with the others that are not `matched` already."""
    closest = 0.0
    for other in others:
        if other not in matched:
            cosine = np.float32(0)
            for column in range(vectors.shape[1]):
                cosine += vectors[word, column] * vectors[other, column]
            closest = max(closest, float(cosine))
    return closest


@compiled
def _numbers(starts: Indices, words: Indices, is_number: Marks) -> Indices:
    """For each text, a hash of its numbers in their order."""
    found = np.zeros(len(starts) - 1, np.int64)
    for text in range(len(found)):
        for word in words[starts[text] : starts[text + 1]]:
            if is_number[word]:
                found[text] = found[text] * 1_000_003 + word + 1
    return found
