"""Every name of a release, as a trie of tokens held in arrays, so that a whole batch of text walks it at once."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.release.tables import Release
from atomsense.runtime.lookup import positions
from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.senses.tagger.tokens import PAUSE_KEY, case_mark, is_filler, tokenise

MAX_TOKENS = 16  # longer names are formulae and sentences, which text does not repeat exactly
ADJECTIVES = {
    "tension": "tensive",
    "ulsion": "ulsive",
    "ulsions": "ulsive",
    "icity": "ic",
    "pathy": "pathic",
    "phaly": "phalic",
    "galy": "galic",
    "epsy": "eptic",
    "osis": "otic",
    "etes": "etic",
    "ia": "ic",
}
NAMES_AT_ONCE = 500_000


def write_lexicon(release: Release, concepts: pl.DataFrame, preferred_source: str, folder: Path) -> None:
    names = _names(release, concepts, preferred_source)
    # Each slice keeps its tokens as places among its own distinct keys, which take far less memory than text.
    slices = [_phrases(part) for part in names.iter_slices(NAMES_AT_ONCE)]
    keys = pl.concat(own for _, own, _ in slices).unique().sort()
    tokens = np.concatenate([positions(keys, own).astype(np.int32)[places] for _, own, places in slices])
    phrases = pl.concat(rows for rows, _, _ in slices)
    del names, slices
    lengths = phrases["tokens"].to_numpy().astype(np.int64)
    first = lengths.cumsum() - lengths

    # An edge is its parent node and its token in one number. Nodes are numbered level by level, after the edge
    # that leads to them, which leaves all edges sorted.
    edges, node = np.empty(0, np.int64), np.zeros(len(phrases), np.int64)
    for depth in range(MAX_TOKENS):
        going = np.flatnonzero(lengths > depth)
        level, place = np.unique(node[going] << 32 | tokens[first[going] + depth], return_inverse=True)
        node[going], edges = len(edges) + 1 + place, np.r_[edges, level]
    entry = "node", "case", "sense", "length"
    ordered = phrases.with_columns(node=node).select(*entry, "standing").sort(pl.all())
    entries = ordered.filter(pl.any_horizontal(pl.col(entry).ne_missing(pl.col(entry).shift(-1))))
    folder.mkdir()
    write_mapped(keys.to_frame("key"), folder / "keys")
    write_mapped(entries, folder / "entries")
    np.save(folder / "edges.npy", edges)


class Lexicon:
    def __init__(self, folder: Path) -> None:
        self._keys = read_mapped(folder / "keys")["key"]
        self._entries = read_mapped(folder / "entries")
        self._edges = np.load(folder / "edges.npy", mmap_mode="r")

    def matches(self, tokens: pl.DataFrame) -> pl.DataFrame:
        """Every run of tokens that spells a name: its `first` and `last` token, and the name's entry."""
        distinct = tokens["key"].unique().sort()
        ids = np.r_[positions(self._keys, distinct)[positions(distinct, tokens["key"])], -1]
        texts = np.r_[tokens["text"].cast(pl.Int64).to_numpy(), -1]
        first = np.flatnonzero(ids >= 0)
        node, found = np.zeros_like(first), []
        for depth in range(MAX_TOKENS):
            edge = node << 32 | ids[first + depth]
            place = np.searchsorted(self._edges, edge).clip(max=len(self._edges) - 1)
            alive = (self._edges[place] == edge) & (texts[first + depth] == texts[first])
            first, node = first[alive], place[alive] + 1
            found.append(pl.DataFrame({"first": first, "last": first + depth, "node": node}))
        runs = pl.concat(found)
        start, end = (self._entries["node"].search_sorted(runs["node"], side=side) for side in ("left", "right"))
        runs = runs.with_columns(entry=pl.int_ranges(start, end)).explode("entry")
        return runs.select("first", "last").hstack(self._entries.drop("node")[runs["entry"]])


def _names(release: Release, concepts: pl.DataFrame, preferred_source: str) -> pl.DataFrame:
    """Each name as written, without a trailing tag such as `(disorder)`, with `Fever, Blue` turned round, and
    for a disorder as an adjective.

    `standing` is 2 for a name in the preferred source, 1 for another name of a concept in it, and else 0.
    """
    preferred = pl.col("source").eq_missing(preferred_source).cast(pl.UInt8)
    atoms = release.atoms().select("concept", "name", standing=preferred + preferred.max().over("concept"))
    named = atoms.drop_nulls().unique().collect()
    written = named.select("name", "standing", sense=positions(concepts["concept"], named["concept"]))
    name = pl.col("name")
    untagged = written.with_columns(
        name.str.replace(r"(?:, NOS| \((?:disorder|disease|finding|procedure|substance)\))$", "")
    )
    inverted = untagged.filter(name.str.contains(r"^[^,()]+(?:, [^,()]+){1,2}$"))
    upright = inverted.with_columns(name.str.split(", ").list.reverse().list.join(" "))
    nouns = pl.concat([written, untagged, upright]).unique()
    disorders = nouns.filter(concepts["group"].gather(nouns["sense"]) == "DISO", ~name.str.contains(" "))
    adjectives = (
        disorders.filter(name.str.ends_with(noun)).with_columns(name.str.strip_suffix(noun) + adjective)
        for noun, adjective in ADJECTIVES.items()
    )
    return pl.concat([nouns, *adjectives])


def _phrases(names: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series, NDArray[np.uint32]]:
    """The names that can be found in text, their distinct token keys, and each token's place among those.

    Numbers, single letters and function words cannot be found.
    """
    tokens = tokenise(names["name"].str.strip_chars()).group_by("text", maintain_order=True).agg(keys="key")
    phrases = names[tokens["text"]].with_columns(
        tokens["keys"], case=case_mark(pl.col("name")), length=pl.col("name").str.len_chars().cast(pl.Int32)
    )
    name = pl.col("name").str.strip_chars()
    keys = pl.col("keys")
    kept = phrases.filter(
        ~is_filler(name),
        name.str.contains(r"\p{L}"),
        keys.list.len() <= MAX_TOKENS,
        keys.list.first() != PAUSE_KEY,
    )
    listed = kept["keys"].explode()
    distinct = listed.unique().sort()
    places = listed.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32).to_numpy()
    return kept.with_columns(tokens=keys.list.len()).drop("name", "keys"), distinct, places
