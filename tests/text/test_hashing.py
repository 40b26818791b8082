import polars as pl
from gensim.models.fasttext import ft_ngram_hashes
from hypothesis import given
from hypothesis import strategies as st

from atomsense.text.hashing import fasttext_ngrams, hashes, word_ngrams

WORDS = st.text("abé漢😀", min_size=1, max_size=8)


def reference(data):
    bits = 0xCBF29CE484222325
    for byte in data:
        bits = (bits ^ byte) * 0x100000001B3 % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    return bits ^ bits >> 31


@given(st.lists(st.lists(WORDS, min_size=1, max_size=6), max_size=5), st.integers(1, 3))
def test_hashes_are_those_that_stored_models_hold(names, length):
    texts = pl.Series([" ".join(words) for words in names], dtype=pl.String)
    assert hashes(texts).tolist() == [reference(text.encode()) for text in texts]
    runs = {}
    for row, words in enumerate(names):
        for first in range(len(words) - length + 1):
            runs.setdefault((row, reference(" ".join(words[first : first + length]).encode())), first)
    rows, firsts, found = (part.tolist() for part in word_ngrams(texts, length))
    assert list(zip(zip(rows, found, strict=True), firsts, strict=True)) == list(runs.items())


@given(st.lists(WORDS, max_size=4), st.integers(1, 3), st.integers(3, 6))
def test_fasttext_ngrams_are_gensims(words, shortest, longest):
    rows, found = fasttext_ngrams(pl.Series(words, dtype=pl.String), shortest, longest)
    for row, word in enumerate(words):
        assert sorted(found[rows == row] % 1009) == sorted(ft_ngram_hashes(word, shortest, longest, 1009))


def test_lists_and_series_of_any_length_hash_alike():
    texts = ["gout", None, "", "Sjögren"]
    many = hashes(pl.Series(texts * 200))
    assert hashes(texts).tolist() == hashes(pl.Series(texts)).tolist() == many[-4:].tolist()
