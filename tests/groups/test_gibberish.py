import numpy as np
import polars as pl

from atomsense.groups.counts import Table
from atomsense.groups.gibberish import LetterModel, letter_gains


def test_names_spelt_like_the_releases_words_pass_and_keystrokes_do_not():
    syllables = [consonant + vowel for consonant in "bdlmnprst" for vowel in "aeiou"]
    words = pl.Series(sorted(a + b + c for a in syllables for b in syllables for c in syllables[::4]))
    known = Table.count("word", words.to_frame("words"), np.zeros(len(words), np.uint8))
    real, accented, random, digits = LetterModel(letter_gains(words), known).plausibility(
        ["lomirate", "Bénolu 5", "bdrtsk plmn", "42"]
    )
    assert min(real, accented) > 0.99
    assert random < 0.05
    assert digits == 0
