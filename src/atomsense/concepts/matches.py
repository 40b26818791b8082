"""The atoms that each term finds, and how well each matches it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.likeness import likeness
from atomsense.concepts.search import Search
from atomsense.lexicon.candidates import Matches
from atomsense.lexicon.keys import Hits, letters
from atomsense.lexicon.names import source_concept_keys, wording
from atomsense.lexicon.namesakes import Namesake, names_of, namesakes
from atomsense.lexicon.rewriting import readings
from atomsense.runtime.lookup import Indices
from atomsense.text.normalising import clean

WAYS = ("source_concept", "letters", "words", "stems", "typo", "part")
SAME_WORDING_FROM = 6  # letters; a shorter name that is spelt otherwise may be another acronym

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class TermMatches:
    """A row for each phrase of a term and each atom that it found. The term itself is its first phrase."""

    terms: Indices
    atoms: Indices
    features: Columns
    namesakes: dict[int, list[Namesake]]  # of each term that is a name, or has the wording of one
    sizes: Columns  # of each term

    @classmethod
    def find(cls, terms: pl.DataFrame, search: Search) -> Self:
        names = terms["name"].to_list()
        others = [(row, reading) for row, name in enumerate(names) for reading in readings(name)]
        owners = np.array([*range(len(names)), *(row for row, _ in others)], np.int64)
        phrases = names + [reading for _, reading in others]
        wordings = list(map(wording, phrases))
        found = search.generator.find(phrases, wordings, source_concept_keys(terms), search.encoder, search.vectors)

        is_whole = found.phrases < len(names)
        features: Columns = {way: found.how[way] for way in WAYS}
        features["cosine"] = found.cosine
        features |= _likeness(wordings, found, search)
        features["whole_words"] = is_whole & (found.how["words"] | found.how["letters"])
        features["whole_cosine"] = is_whole * found.cosine
        features["preferred_name"] = found.how["letters"] * search.lexicon.column("preferred")[found.atoms]
        features["swapped"] = _swapped(phrases, found, search)
        features["repeated"] = _repeated(terms, found, search)
        sizes = {
            "phrases": np.bincount(owners, minlength=len(names)),
            "length": np.array([len(letters(name)) for name in names]),
            "word_count": np.array([text.count(" ") + 1 for text in wordings[: len(names)]]),
        }
        return cls(owners[found.phrases], found.atoms, features, _namesakes(names, found, search), sizes)


def _likeness(wordings: list[str], found: Matches, search: Search) -> Columns:
    atoms, places = np.unique(found.atoms, return_inverse=True)
    both = pl.concat([pl.Series("wording", wordings, pl.String), search.lexicon.atoms["wording"].gather(atoms)])
    return likeness(both, found.phrases, len(wordings) + places, search.encoder)


def _swapped(phrases: list[str], found: Matches, search: Search) -> NDArray[np.bool_]:
    """Two swapped letters are nearly always a typo, while one other letter may make another drug."""
    swapped = found.how["typo"].copy()
    pairs = zip(found.phrases[swapped], search.lexicon.atoms["name"].gather(found.atoms[swapped]), strict=True)
    swapped[swapped] = [sorted(letters(phrases[row])) == sorted(letters(name)) for row, name in pairs]
    return swapped


def _namesakes(terms: list[str], found: Matches, search: Search) -> dict[int, list[Namesake]]:
    rows = (found.phrases < len(terms)) & found.how["wording"]
    ranked = {}
    for term, names in names_of(search.lexicon, Hits(found.phrases[rows], found.atoms[rows])).items():
        concepts = namesakes(terms[term], names, search.selection.sources)
        if concepts[0].priority.same_spelling or len(letters(terms[term])) >= SAME_WORDING_FROM:
            ranked[term] = concepts
    return ranked


def _repeated(terms: pl.DataFrame, found: Matches, search: Search) -> NDArray[np.bool_]:
    """Whether the term's own source has that very name already."""
    repeated = (found.phrases < len(terms)) & found.how["letters"]
    owners, atoms = found.phrases[repeated], found.atoms[repeated]
    same_source = search.lexicon.column("source")[atoms] == search.source_numbers(terms["source"])[owners]
    names = zip(terms["name"].gather(owners), search.lexicon.atoms["name"].gather(atoms), strict=True)
    repeated[repeated] = same_source & np.array([clean(ours) == clean(theirs) for ours, theirs in names], bool)
    return repeated
