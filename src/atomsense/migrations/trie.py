"""The atoms of a sense model of format 1 to 3, read back from its trie.

That has every name only as the keys of its words, with the case of an acronym. A few names of each concept are also
kept as they were written.
"""

from pathlib import Path

import numpy as np
import polars as pl

from atomsense.runtime.storage import MANIFEST, read_json
from atomsense.text.normalising import case_mark, normalise

IN_PREFERRED_SOURCE = 2  # an entry's `standing`


def table(stem: Path) -> pl.DataFrame:
    """Parquet or Arrow, whichever the format kept."""
    parquet = stem.with_suffix(".parquet")
    if parquet.exists():
        return pl.read_parquet(parquet, glob=False)
    return pl.read_ipc(stem.with_suffix(".arrow").read_bytes())


def entries_of(index: Path) -> pl.DataFrame:
    """The trie's entries, each with its `spelling` then and its `wording` now."""
    entries = table(index / "lexicon/entries").with_columns(pl.col("sense").cast(pl.UInt32))
    keys = table(index / "lexicon/keys")["key"]
    # The edge that leads to a node holds its parent and its last word. The root is node 0.
    parents, words = np.divmod(np.append(0, np.load(index / "lexicon/edges.npy")), 1 << 32)
    nodes = entries["node"].to_numpy()
    spellings = pl.Series([""] * len(entries), dtype=pl.String)
    while len(rows := np.flatnonzero(nodes)):
        spellings = spellings.scatter(rows, keys.gather(words[nodes[rows]]) + " " + spellings.gather(rows))
        nodes = parents[nodes]
    spellings = spellings.str.strip_chars()
    return entries.with_columns(spelling=spellings, wording=pl.Series(map(normalise, spellings), dtype=pl.String))


def atoms_of(index: Path, entries: pl.DataFrame) -> pl.DataFrame:
    """With the columns that a lexicon is built from."""
    concepts = table(index / "concepts").with_row_index("sense")
    entries, codes = _coded(index, entries, concepts)
    written = concepts.select("sense", name=pl.concat_list("name", "synonyms")).explode("name")
    written = written.with_columns(
        first=pl.col("sense").is_first_distinct(),
        wording=pl.Series(map(normalise, written["name"]), dtype=pl.String),
        case=pl.Series(map(case_mark, written["name"]), dtype=pl.String),
    )
    on = ["sense", "wording", "case"]
    known = written.join(entries, on=on, how="left").join(codes.unique("sense", keep="first"), on="sense", suffix="_1")
    known = known.with_columns(pl.coalesce("source", "source_1"), pl.coalesce("code", "code_1"))
    rest = entries.join(written, on=on, how="anti")
    rest = rest.with_columns(name=pl.Series(map(_in_case, rest["spelling"], rest["case"]), dtype=pl.String))
    nameless = codes.join(entries, on=["sense", "source", "code"], how="anti", nulls_equal=True)
    nameless = nameless.join(concepts.select("sense", "name"), on="sense")

    columns = "sense", "name", "source", "code"
    parts = [
        known.select(*columns, preferred="first"),
        *(part.select(*columns, preferred=False) for part in (rest, nameless)),
    ]
    atoms = pl.concat(parts).sort(~pl.col("preferred"), *columns).unique(columns, keep="first", maintain_order=True)
    return atoms.hstack(concepts.select("concept", "group", "types")[atoms["sense"]]).with_columns(
        aui=pl.int_range(pl.len()).cast(pl.String), source_concept="code", decided=False
    )


def _coded(index: Path, entries: pl.DataFrame, concepts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The entries with their `source` and `code`, and all of those pairs of each `sense`."""
    manifest = read_json(index / MANIFEST)
    if "code" in entries.columns:
        names = pl.col("source").replace_strict(dict(enumerate(manifest["sources"])), default=None)
        codes = table(index / "codes").with_columns(pl.col("sense").cast(pl.UInt32), names.cast(pl.String))
        return entries.with_columns(codes.select("source", "code")[entries["code"]]), codes
    # Formats 1 and 2 have no codes, and know only each concept's sources.
    no_code = pl.lit(None, pl.String)
    codes = concepts.select("sense", source="sources", code=no_code).explode("source")
    first = pl.lit(concepts["sources"].list.first().gather(entries["sense"]))
    is_preferred = pl.col("standing") == IN_PREFERRED_SOURCE
    source = pl.when(is_preferred).then(pl.lit(manifest["preferred_source"])).otherwise(first)
    return entries.with_columns(source=source, code=no_code), codes


def _in_case(spelling: str, case: str) -> str:
    """
    >>> _in_case("il 6", "IL6"), _in_case("fever , blue", "")
    ('IL-6', 'fever, blue')
    """
    if not case:
        return spelling.replace(" ,", ",")
    if sum(map(str.isalnum, spelling)) != len(case):
        return case
    letters = iter(case)
    return "".join(next(letters) if character.isalnum() else "-" for character in spelling)
