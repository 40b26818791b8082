"""Which words say the same: derived forms by their stems, and synonyms as a release's own names show them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import polars as pl

from atomsense.lexicon.keys import NO_KEY, Words, word_key
from atomsense.runtime.lookup import Indices
from atomsense.text.words import FUNCTION_WORDS

LINKING_WORDS = ("of", "the", "in")  # "pain in the chest" is chest pain
# Two stems are synonyms if they replace each other in the names of this many concepts, and of this share of
# the concepts that have the rarer one.
MIN_CONCEPTS, MIN_SHARE = 3, 0.08
MIN_DROPPED, MIN_SHARE_DROPPED = 8, 0.2  # the same, for a stem that can be left out
MOST_RIVALS = 8  # a place in a name that more stems can fill is a list, and no synonymy
_AFTER_A_VOWEL = r"(?<=o)(?:sis|tic)|(?<=plas)tic|(?<=[ae]n)(?:t|ce|cy)"
_SUFFIXES = ("ion", "ive", "ity", "ed", "ing", "ment", "ness", "ous", "ic", "al", "ar", "ary", "ia", "ism", "is", "um")
_ENDING = re.compile(rf"(?<=\w{{4}})(?:{_AFTER_A_VOWEL}|(?:at|ic|al|ar)?(?:{'|'.join(_SUFFIXES)}|us|[aeiy]))$")


@lru_cache(maxsize=1 << 19)
def stem(word: str) -> str:
    """What derived forms share.

    >>> stem("hypoplastic"), stem("hypoplasia"), stem("abnormality"), stem("abnormal")
    ('hypoplas', 'hypoplas', 'abnorm', 'abnorm')
    """
    return _ENDING.sub("", word) if word.isalpha() else word


@dataclass(frozen=True)
class Thesaurus:
    synonyms: dict[str, str]  # each stem's commoner synonym, such as `kidne` for `renal`
    optional: list[str]  # stems that names often do without, as "abnormal nail morphology" does without its last

    @classmethod
    def learn(cls, words: Words, concepts: Indices) -> Self:
        """From the wordings of some names, and the concept of each."""
        unlearnt = cls({}, [])
        keys = words.each(unlearnt.key)
        uses = pl.DataFrame(
            {
                "concept": concepts[words.owner],
                "stem": pl.Series(list(map(stem, words.distinct)), dtype=pl.String).gather(words.word),
                "whole": words.sums(unlearnt.key)[words.owner],
            }
        )
        uses = uses.with_columns(rest=uses["whole"].to_numpy() - keys)  # the key of the name's other stems
        uses = uses.filter((keys != NO_KEY) & (uses["rest"].to_numpy() != NO_KEY)).unique()
        uses = uses.with_columns(concepts=pl.n_unique("concept").over("stem"))
        return cls(_synonyms(uses), _optional(uses))

    @cached_property
    def key(self) -> Callable[[str], int]:
        """What a word adds to the key of a name's stems."""

        @lru_cache(maxsize=1 << 18)
        def key(word: str) -> int:
            return NO_KEY if word in LINKING_WORDS else word_key(self.synonyms.get(stem(word), stem(word)))

        return key

    @cached_property
    def needed_key(self) -> Callable[[str], int]:
        """The same, but nothing for a word that can be left out."""
        optional = set(self.optional)
        return lambda word: NO_KEY if stem(word) in optional else self.key(word)


def _synonyms(uses: pl.DataFrame) -> dict[str, str]:
    uses = uses.filter(pl.len().over("concept", "rest").is_between(2, MOST_RIVALS))
    pairs = uses.join(uses, on=["concept", "rest"]).filter(pl.col("concepts") < pl.col("concepts_right"))
    shared = pairs.group_by("stem", "stem_right").agg(pl.first("concepts"), shared=pl.n_unique("concept"))
    sure = shared.filter(
        pl.col("shared") >= MIN_CONCEPTS,
        pl.col("shared") >= MIN_SHARE * pl.col("concepts"),
        pl.col("stem").str.contains(r"^\p{L}{4,}$"),
        ~pl.any_horizontal(pl.col("stem", "stem_right").is_in(FUNCTION_WORDS)),
    )
    best = dict(sure.sort("shared", "stem_right").select("stem", "stem_right").rows())

    def commonest(word: str) -> str:
        return commonest(best[word]) if word in best else word

    return {word: commonest(word) for word in sorted(best)}


def _optional(uses: pl.DataFrame) -> list[str]:
    dropped = uses.join(uses.select("concept", rest="whole"), on=["concept", "rest"], how="semi")
    counts = dropped.group_by("stem").agg(pl.first("concepts"), dropped=pl.n_unique("concept"))
    often = pl.col("dropped") >= pl.max_horizontal(MIN_DROPPED, MIN_SHARE_DROPPED * pl.col("concepts"))
    return sorted(counts.filter(often, pl.col("stem").str.contains(r"^\p{L}{4,}$"))["stem"])
