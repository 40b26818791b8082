"""How often each source, name, n-gram and so on goes with each group: all that the waterfall knows."""

from collections.abc import Callable
from functools import partial

import polars as pl

from atomsense.release.semantic_types import GROUPS

GROUP = pl.Enum(GROUPS)
ATOMS_AT_ONCE = 1_000_000


def words(names: pl.Expr) -> pl.Expr:
    return names.str.to_lowercase().str.split(" ")


def _field(key: pl.Expr, terms: pl.LazyFrame) -> pl.LazyFrame:
    return terms.select("row", key=key).drop_nulls()


def _ngrams(length: int, terms: pl.LazyFrame) -> pl.LazyFrame:
    split = terms.select("row", key=words(pl.col("name"))).explode("key")
    following = (pl.col("key").shift(-offset) for offset in range(length))
    within_name = pl.col("row") == pl.col("row").shift(1 - length)
    return split.with_columns(key=pl.concat_str(following, separator=" ")).filter(within_name).unique()


def _parentheses(terms: pl.LazyFrame) -> pl.LazyFrame:
    found = terms.select("row", "source", key=pl.col("name").str.to_lowercase().str.extract_all(r"\([^()]+\)"))
    return _field(pl.concat_str("source", "key", separator=" "), found.explode("key")).unique()


# Each gives the distinct keys of each term, as the columns `row` and `key`.
FEATURES: dict[str, Callable[[pl.LazyFrame], pl.LazyFrame]] = {
    "source": partial(_field, pl.col("source")),
    "source_concept": partial(_field, pl.concat_str("source", "source_concept", separator=" ")),
    "name": partial(_field, pl.col("name")),
    "parenthesis": _parentheses,
    "word": partial(_ngrams, 1),
    "bigram": partial(_ngrams, 2),
    "trigram": partial(_ngrams, 3),
}


def count(feature: str, atoms: pl.DataFrame) -> pl.DataFrame:
    """`key`, `group` and `atoms`, sorted by key so that a look-up is a binary search."""

    def count_slice(part: pl.DataFrame) -> pl.DataFrame:
        keys = FEATURES[feature](part.lazy().with_row_index("row")).collect()
        return keys.group_by("key", group=part["group"].cast(GROUP).gather(keys["row"])).len("atoms")

    counts = pl.concat(map(count_slice, atoms.iter_slices(ATOMS_AT_ONCE)))
    return counts.group_by("key", "group").agg(pl.sum("atoms")).sort("key", "group").rechunk()


def look_up(feature: str, table: pl.DataFrame, terms: pl.DataFrame) -> pl.DataFrame:
    """For each known key of each term, a row per group, with its `atoms` of the key's `total`."""
    keys = FEATURES[feature](terms.lazy()).collect()
    first, end = (table["key"].search_sorted(keys["key"], side=side) for side in ("left", "right"))
    matches = keys.with_row_index("match").with_columns(entry=pl.int_ranges(first, end)).explode("entry")
    counts = table.select("group", "atoms")[matches["entry"]]
    return matches.hstack(counts).select("row", "key", "group", "atoms", total=pl.sum("atoms").over("match"))
