"""Terms and abstracts to race on."""

import polars as pl

from atomsense.formats.documents import read_documents
from atomsense.opendata.abstracts import OPEN_MEDLINE, corpus_path
from races.timing import NEWEST


def unseen_terms(count):
    """The first half of one name of the release and the second half of another, so that no look-up answers them."""
    names = pl.read_parquet(NEWEST / "atoms.parquet", columns=["name"])["name"]
    firsts, seconds = (names.sample(2 * count, with_replacement=True, seed=seed) for seed in (0, 1))
    terms = pl.Series(a[: len(a) // 2] + b[len(b) // 2 :] for a, b in zip(firsts, seconds, strict=True))
    return terms.filter(~terms.is_in(names.implode())).unique(maintain_order=True).head(count).to_list()


def abstracts():
    texts = pl.Series(document.text for document in read_documents(corpus_path(OPEN_MEDLINE)))
    return texts.shuffle(0).to_list()
