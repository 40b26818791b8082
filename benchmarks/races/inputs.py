"""Terms and abstracts to race on."""

import polars as pl

from atomsense.formats.documents import read_documents
from atomsense.opendata.abstracts import OPEN_MEDLINE, corpus_path
from races.timing import NEWEST


def unseen_terms(count):
    """The first half of one name of the release and the second half of another, so that no look-up answers them."""
    names = pl.read_parquet(NEWEST / "atoms.parquet", columns=["name"])["name"]
    first, second = (names.sample(3 * count, with_replacement=True, seed=seed).str.split(" ") for seed in (0, 1))
    halves = pl.concat_list(
        first.list.head(first.list.len() // 2).alias("a"), second.list.slice(second.list.len() // 2)
    )
    terms = pl.select(halves.list.join(" ")).to_series()
    return terms.filter(~terms.is_in(names.implode())).unique(maintain_order=True).head(count).to_list()


def abstracts():
    texts = pl.Series(document.text for document in read_documents(corpus_path(OPEN_MEDLINE)))
    return texts.shuffle(0).to_list()
