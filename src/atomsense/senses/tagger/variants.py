"""Find names that a text spells otherwise: in another order, with derived, synonymous or misspelt words.

A name is known by the sum of its stems' hashes, which no order changes and which running sums give for every
stretch of a text at once.
"""

import re
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from atomsense.runtime.arrays import map_array
from atomsense.runtime.storage import read_json, write_json
from atomsense.senses.concepts import Indices
from atomsense.senses.sparse import places_of
from atomsense.senses.tagger.tokens import FUNCTION_WORDS, PAUSE_KEY, Tokens

MAX_TOKENS = 7
LINKING_WORDS = ("of", "the", "in")  # "pain in the chest" is chest pain
SHORTEST_MISSPELT = 7
# Two stems are synonyms if they replace each other in the names of this many concepts, and of this share of
# the concepts that have the rarer one.
MIN_CONCEPTS, MIN_SHARE, NAMES_STUDIED = 3, 0.08, 1_000_000
MIN_DROPPED, MIN_SHARE_DROPPED = 8, 0.2  # the same, for a stem that can be left out
_ENDING = re.compile(
    r"(?<=\w{4})(?:(?<=o)(?:sis|tic)|(?<=plas)tic|(?<=[ae]n)(?:t|ce|cy)|"
    r"(?:at|ic|al|ar)?(?:ion|ive|ity|ed|ing|ment|ness|ous|ic|al|ar|ary|ia|ism|is|um|us|[aeiy]))$"
)

Hashes = NDArray[np.uint64]


def stem(key: str) -> str:
    """What derived forms share.

    >>> stem("hypoplastic"), stem("hypoplasia"), stem("abnormality"), stem("abnormal")
    ('hypoplas', 'hypoplas', 'abnorm', 'abnorm')
    """
    return _ENDING.sub("", key) if key.isalpha() else key


def write_variants(names: pl.DataFrame, keys: pl.Series, tokens: NDArray[np.int32], folder: Path) -> None:
    """`names` has `node`, `sense`, `case` and its number of `tokens`, whose places in `keys` follow each other."""
    lengths = names["tokens"].to_numpy().astype(np.int64)
    first = lengths.cumsum() - lengths
    stems = pl.Series([stem(key) for key in keys], dtype=pl.String)
    is_word = ~keys.is_in([PAUSE_KEY, *LINKING_WORDS]).to_numpy()
    is_label = keys.str.contains(r"\d|^\w$").to_numpy()

    def total(values: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(values[tokens], first)

    # Where a name has several numbers or letters, as a formula does, their order matters.
    usable = (names["case"] == "").to_numpy() & (lengths <= MAX_TOKENS) & (total(is_label.astype(np.int8)) < 2)
    senses, plain = names["sense"].to_numpy(), np.fromiter(map(hash_of, stems), np.uint64) * is_word
    studied = usable & (total(is_word.astype(np.int8)) > 1) & (senses % (usable.sum() // NAMES_STUDIED + 1) == 0)
    name = np.repeat(np.arange(len(names), dtype=np.int32), lengths)
    chosen = np.flatnonzero(studied[name] & is_word[tokens])
    whole, word = total(plain)[name[chosen]], tokens[chosen]
    words = pl.DataFrame(
        {"sense": senses[name[chosen]], "whole": whole, "rest": whole - plain[word], "stem": stems[word]}
    )
    words = words.unique().with_columns(concepts=pl.n_unique("sense").over("stem"))
    synonyms = _synonyms(words)
    write_json(folder / "synonyms.json", synonyms)

    hashes, replaced = plain.copy(), np.flatnonzero(stems.is_in(list(synonyms)).to_numpy() & is_word)
    hashes[replaced] = np.array([hash_of(synonyms[word]) for word in stems[replaced]], np.uint64)
    needed = is_word & ~stems.is_in(_optional(words).implode()).to_numpy()
    full = pl.DataFrame({"bag": total(hashes), "node": names["node"].cast(pl.Int32)})
    brief = full.with_columns(bag=total(hashes * needed)).filter(usable & (total(needed.astype(np.int8)) > 1))
    bags = pl.concat([full.filter(usable), brief]).unique().sort(pl.all())
    np.save(folder / "bags.npy", bags["bag"].to_numpy())
    np.save(folder / "bag_nodes.npy", bags["node"].to_numpy())


def _synonyms(words: pl.DataFrame) -> dict[str, str]:
    """Each stem's commoner synonym, such as `kidne` for `renal`. `rest` is the sum of a name's other stems."""
    words = words.filter(pl.len().over("sense", "rest").is_between(2, 8))
    pairs = words.join(words, on=["sense", "rest"]).filter(pl.col("concepts") < pl.col("concepts_right"))
    shared = pairs.group_by("stem", "stem_right").agg(pl.first("concepts"), shared=pl.n_unique("sense"))
    sure = shared.filter(
        pl.col("shared") >= MIN_CONCEPTS,
        pl.col("shared") >= MIN_SHARE * pl.col("concepts"),
        pl.col("stem").str.contains(r"^(?:\p{L}{4,}|[ivx]{2,})$"),
        ~pl.any_horizontal(pl.col("stem", "stem_right").is_in(FUNCTION_WORDS)),
    )
    best = dict(sure.sort("shared", "stem_right").select("stem", "stem_right").rows())

    def commonest(word: str) -> str:
        return commonest(best[word]) if word in best else word

    return {word: commonest(word) for word in sorted(best)}


def _optional(words: pl.DataFrame) -> pl.Series:
    """The stems that names often do without, such as that of "morphology" in "abnormal nail morphology"."""
    dropped = words.join(words.select("sense", rest="whole"), on=["sense", "rest"], how="semi")
    counts = dropped.group_by("stem").agg(pl.first("concepts"), dropped=pl.n_unique("sense"))
    often = pl.col("dropped") >= pl.max_horizontal(MIN_DROPPED, MIN_SHARE_DROPPED * pl.col("concepts"))
    return counts.filter(often, pl.col("stem").str.contains(r"^\p{L}{4,}$"))["stem"]


def hash_of(word: str) -> int:
    return int.from_bytes(blake2b(word.encode(), digest_size=8).digest())


class Variants:
    def __init__(self, folder: Path, keys: pl.Series) -> None:
        self._keys, self._synonyms = keys, read_json(folder / "synonyms.json")
        self._bags, self._nodes = (map_array(folder / f"{name}.npy") for name in ("bags", "bag_nodes"))
        self.hash, self.corrected = lru_cache(1 << 19)(self._hash), lru_cache(1 << 17)(self._corrected)
        self._starting = lru_cache(1 << 12)(self._keys_starting)

    def naming(self, named: NDArray[np.bool_]) -> tuple[Hashes, NDArray[np.int32]]:
        """The sums and nodes of the names whose node is marked."""
        kept = named[self._nodes]
        return self._bags[kept], self._nodes[kept]

    def _hash(self, key: str) -> int:
        return 0 if key in LINKING_WORDS else hash_of(self._synonyms.get(word := stem(key), word))

    def _corrected(self, key: str) -> str:
        """The one word of the names that is a slip of the pen away, or else the key itself."""
        if len(key) < SHORTEST_MISSPELT or not key.isalpha():
            return key
        by_length = self._starting(key[:2])
        alike = [*by_length.get(len(key) - 1, ()), *by_length.get(len(key), ()), *by_length.get(len(key) + 1, ())]
        near = extract(key, alike, scorer=OSA.distance, score_cutoff=1)
        return near[0][0] if len({stem(word) for word, *_ in near}) == 1 else key

    def _keys_starting(self, letters: str) -> dict[int, list[str]]:
        start, end = self._keys.search_sorted(pl.Series([f"{letters}a", f"{letters}{{"]))
        return {length: list(words) for length, words in groupby(sorted(self._keys[start:end].to_list(), key=len), len)}


def stretches(tokens: Tokens, words: NDArray[np.void], bags: Hashes) -> tuple[Indices, Indices, Hashes]:
    """The first and last token of every stretch whose sum is among the sorted `bags`, and that sum."""
    values, is_pause, can_begin, can_end = (words[name][tokens.word] for name in ("hash", "pause", "begins", "ends"))
    sums, clause = np.append(np.uint64(0), values.cumsum()), np.append(is_pause.cumsum() + tokens.text, -1)
    first, found = np.flatnonzero(can_begin), []
    for further in range(MAX_TOKENS):
        first = first[clause[first + further] == clause[first]]
        found.append(first[can_end[first + further]])
    first = np.concatenate(found)
    last = first + np.repeat(np.arange(MAX_TOKENS), list(map(len, found)))
    totals = sums[last + 1] - sums[first]
    order = totals.argsort()  # which keeps the searches in the processor's cache
    known = np.sort(order[places_of(bags, totals[order]) >= 0])
    return first[known], last[known], totals[known]
