"""A release's names under each of their keys."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from atomsense.lexicon.keys import Keys, KeyTable, Words, content_key, letters, spelling_keys
from atomsense.lexicon.rewriting import other_forms, unqualified
from atomsense.lexicon.thesaurus import Thesaurus
from atomsense.runtime.arrays import map_array
from atomsense.runtime.lookup import Indices
from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.text.normalising import normalise

TABLES = ("source_concept", "letters", "wording", "words", "stems")
MOST_WORDS_IN_TEXT = 32  # longer names are formulae and sentences, which text does not repeat exactly
MOST_WORDS_VARIED = 7
_LABEL = re.compile(r"\d+|\w")


def wording(name: str) -> str:
    return normalise(unqualified(name))


def source_concept_keys(terms: pl.DataFrame) -> Keys:
    pairs = terms["source"] + " " + terms["source_concept"]
    return spelling_keys(pairs.fill_null("").to_list())


def may_vary(words: Words) -> np.ndarray:
    """Whether each name is found by its stems. Where it has several numbers or letters, their order matters."""
    labels = words.sums(lambda word: bool(_LABEL.fullmatch(word)))
    return np.asarray((words.sizes <= MOST_WORDS_VARIED) & (labels < 2))


@dataclass(frozen=True)
class Names:
    tables: dict[str, KeyTable]
    beginnings: Keys  # of each wording up to each of its words, in order, so that a text is walked word by word
    words: pl.Series  # all that the names use, in order
    by_spelling: KeyTable  # of those words

    @classmethod
    def build(cls, atoms: pl.DataFrame, first: int, thesaurus: Thesaurus) -> Self:
        """`atoms` has `name`, `wording`, `group`, `source` and `source_concept`, and is numbered from `first`."""
        numbers = first + np.arange(len(atoms))
        names = atoms["name"].to_list()
        own = Words.of(atoms["wording"].to_list())
        forms, form_numbers = _forms(atoms, numbers)
        stems = forms.sums(thesaurus.key)
        needed = forms.sums(thesaurus.needed_key)
        varies = may_vary(forms)
        # A name less a word that it can do without must still have two.
        shortened = varies & (needed != stems) & (forms.sums(lambda word: bool(thesaurus.needed_key(word))) > 1)
        tables = {
            "source_concept": KeyTable.build(source_concept_keys(atoms), numbers),
            "letters": KeyTable.build(spelling_keys(list(map(letters, names))), numbers),
            "wording": KeyTable.build(forms.in_order(), form_numbers),
            "words": KeyTable.build(own.sums(content_key), numbers),
            "stems": KeyTable.build(
                np.append(stems[varies], needed[shortened]), np.append(form_numbers[varies], form_numbers[shortened])
            ),
        }
        beginnings = forms.beginnings()[forms.sizes[forms.owner] <= MOST_WORDS_IN_TEXT]
        return cls._of(tables, beginnings, pl.Series("word", forms.distinct, pl.String))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        tables = {name: KeyTable.joined([part.tables[name] for part in parts]) for name in TABLES}
        beginnings = np.concatenate([part.beginnings for part in parts])
        return cls._of(tables, beginnings, pl.concat([part.words for part in parts]))

    @classmethod
    def open(cls, folder: Path) -> Self:
        tables = {name: KeyTable.open(folder / name) for name in TABLES}
        words = read_mapped(folder / "known_words")["word"]
        return cls(tables, map_array(folder / "beginnings.npy"), words, KeyTable.open(folder / "by_spelling"))

    def save(self, folder: Path) -> None:
        for name, table in (self.tables | {"by_spelling": self.by_spelling}).items():
            table.save(folder / name)
        np.save(folder / "beginnings.npy", self.beginnings)
        write_mapped(self.words.to_frame(), folder / "known_words")

    @classmethod
    def _of(cls, tables: dict[str, KeyTable], beginnings: Keys, words: pl.Series) -> Self:
        words = words.filter(words.str.contains(r"^\p{L}+$")).unique().sort()
        by_spelling = KeyTable.build(spelling_keys(words.to_list()), np.arange(len(words)))
        beginnings.sort()
        is_first = np.append(True, beginnings[1:] != beginnings[:-1])[: len(beginnings)]
        return cls(tables, beginnings[is_first], words, by_spelling)


def _forms(atoms: pl.DataFrame, numbers: Indices) -> tuple[Words, Indices]:
    """The wordings of the names and of their other forms, and the number of each one's atom."""
    wordings = atoms["wording"].to_list()
    owners = numbers.tolist()
    name = pl.col("name").str
    may_have_forms = name.contains(", ", literal=True) | name.ends_with(")") | (pl.col("group") == "DISO")
    some = atoms.select("name", "wording", "group", number=numbers).filter(may_have_forms)
    for written, own, group, number in some.iter_rows():
        bare = unqualified(written)
        forms = other_forms(bare, group == "DISO")
        if bare != written:
            forms.append(written)
        for form in {*map(normalise, forms)} - {own}:
            wordings.append(form)
            owners.append(number)
    return Words.of(wordings), np.array(owners, np.int64)
