"""Every name of a release, as a trie of tokens held in arrays, so that a whole batch of text walks it at once."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.runtime.arrays import map_array
from atomsense.runtime.lookup import positions
from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.senses.concepts import Indices
from atomsense.senses.tagger.tokens import PAUSE_KEY, TOKEN, Tokens, case_mark, is_filler, token_key
from atomsense.senses.tagger.variants import write_variants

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
SHORT = 16  # characters: no longer name is an acronym or a filler


class Entry(NamedTuple):
    """A name of a concept."""

    sense: int
    code: int  # a row of the index's codes
    length: int
    standing: int  # 2 for a name in the preferred source, 1 for another name of a concept in it, and else 0
    main: bool  # whether it is the concept's own preferred name
    case: str


def write_lexicon(names: pl.DataFrame, groups: pl.Series, folder: Path) -> None:
    """`names` has `name`, `sense`, `code`, `standing` and `main`. `groups` has each sense's."""
    # Each slice keeps its tokens as places among its own distinct keys, which take far less memory than text.
    slices = [_phrases(part) for part in _forms(names, groups).iter_slices(NAMES_AT_ONCE)]
    keys = pl.concat(own for _, own, _ in slices).unique().sort()
    tokens = np.concatenate([positions(keys, own).astype(np.int32)[places] for _, own, places in slices])
    phrases = pl.concat(rows for rows, _, _ in slices)
    del slices
    lengths = phrases["tokens"].to_numpy().astype(np.int64)
    first = lengths.cumsum() - lengths

    # An edge is its parent node and its token in one number. Nodes are numbered level by level, after the edge
    # that leads to them, which leaves all edges sorted.
    edges, node = np.empty(0, np.int64), np.zeros(len(phrases), np.int64)
    for depth in range(MAX_TOKENS):
        going = np.flatnonzero(lengths > depth)
        level, place = np.unique(node[going] << 32 | tokens[first[going] + depth], return_inverse=True)
        node[going], edges = len(edges) + 1 + place, np.r_[edges, level]
    phrases = phrases.with_columns(node=node)
    entry = "node", "sense", "case", "length", "code"
    ordered = phrases.select(*entry, "standing", "main").sort(pl.all())
    folder.mkdir()
    write_mapped(keys.to_frame("key"), folder / "keys")
    write_mapped(
        ordered.filter(pl.any_horizontal(pl.col(entry).ne_missing(pl.col(entry).shift(-1)))), folder / "entries"
    )
    np.save(folder / "edges.npy", edges)
    write_variants(phrases, keys, tokens, folder)


class Lexicon:
    def __init__(self, folder: Path) -> None:
        self.keys = read_mapped(folder / "keys")["key"]
        entries = read_mapped(folder / "entries")
        self._nodes, self._senses, self._cases = (
            entries["node"].to_numpy(),
            entries["sense"].to_numpy(),
            entries["case"],
        )
        self._columns = [entries[name].to_numpy() for name in ("sense", "code", "length", "standing", "main")]
        self._has_case = (self._cases != "").to_numpy()
        self._edges = map_array(folder / "edges.npy")

    def ids(self, keys: list[str]) -> Indices:
        return positions(self.keys, pl.Series(keys, dtype=pl.String))

    def naming(self, senses: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each node, whether it spells a name of one of the marked senses."""
        named = np.zeros(len(self._edges) + 1, bool)
        named[self._nodes[senses[self._senses]]] = True
        return named

    def walk(self, tokens: Tokens, ids: Indices) -> tuple[Indices, Indices, Indices]:
        """The first and last token of every run that begins a name, and its node. `ids` are those of the keys."""
        words, texts = np.append(ids[tokens.word], -1), np.append(tokens.text, -1)
        first = np.flatnonzero(words >= 0)
        node, found = np.zeros_like(first), []
        for depth in range(MAX_TOKENS):
            # Distinct and in order, the searches stay in the processor's cache.
            edge, which = np.unique(node << 32 | words[first + depth], return_inverse=True)
            place = np.minimum(self._edges.searchsorted(edge), len(self._edges) - 1)
            alive = (self._edges[place] == edge)[which] & (texts[first + depth] == texts[first])
            first, node = first[alive], place[which[alive]] + 1
            found.append((first, first + depth, node))
            if not len(first):
                break
        first, last, node = map(np.concatenate, zip(*found, strict=True))
        return first, last, node

    def node_of(self, word: int) -> int:
        """The node of one key, by its id. The root, which spells nothing, if no name begins so."""
        place = int(self._edges.searchsorted(word))
        return place + 1 if place < len(self._edges) and self._edges.item(place) == word else 0

    def entries(self, node: int) -> list[Entry]:
        senses, codes, lengths, standings, main = self._columns
        row, found = int(self._nodes.searchsorted(node)), []
        while row < len(self._nodes) and self._nodes.item(row) == node:
            case = self._cases[row] if self._has_case.item(row) else ""
            found.append(
                Entry(senses.item(row), codes.item(row), lengths.item(row), standings.item(row), main.item(row), case)
            )
            row += 1
        return found

    def spelling(self, node: int) -> str:
        """The keys that lead to a node."""
        keys = []
        while node:
            node, token = divmod(self._edges.item(node - 1), 1 << 32)
            keys.append(self.keys[token])
        return " ".join(reversed(keys))


def _forms(written: pl.DataFrame, groups: pl.Series) -> pl.DataFrame:
    """Each name as written, without a trailing tag such as `(disorder)`, with `Fever, Blue` turned round, and
    for a disorder as an adjective."""
    name, tag = pl.col("name"), r"(?:, NOS|, unspecified| \((?:disorder|disease|finding|procedure|substance)\))$"
    untagged = written.with_columns(name.str.strip_chars().str.replace(tag, ""))
    inverted = untagged.filter(name.str.contains(r"^[^,()]+(?:, [^,()]+){1,2}$"))
    upright = inverted.with_columns(name.str.split(", ").list.reverse().list.join(" "))
    nouns = pl.concat([written.filter(name.str.contains(tag)), untagged, upright])
    disorders = nouns.filter(groups.gather(nouns["sense"]) == "DISO", ~name.str.contains(" "))
    adjectives = (
        disorders.filter(name.str.ends_with(noun)).with_columns(name.str.strip_suffix(noun) + adjective, main=False)
        for noun, adjective in ADJECTIVES.items()
    )
    return pl.concat([nouns, *adjectives])


def _phrases(names: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series, NDArray[np.uint32]]:
    """The names that can be found in text, their distinct token keys, and each token's place among those.

    Numbers, single letters and function words cannot be found.
    """
    name, keys = pl.col("name"), pl.col("keys")
    short = names.filter(name.str.len_chars() <= SHORT)["name"].unique()
    odd = short.filter(short.str.contains(r"\d|\p{L}\p{Lu}"))
    marks = pl.Series([case_mark(phrase) for phrase in odd], dtype=pl.String)
    fillers = pl.Series(
        [word for word in short.filter(~short.str.contains(r"\s\S\S")) if is_filler(word)], dtype=pl.String
    )
    names = names.filter(~name.is_in(fillers.implode()), name.str.contains(r"\p{L}")).with_row_index()

    tokens = names.select("index", surface=name.str.extract_all(TOKEN.pattern)).explode("surface").drop_nulls()
    surfaces = tokens["surface"].unique()
    known = pl.DataFrame({"surface": surfaces, "key": pl.Series(map(token_key, surfaces), dtype=pl.String)})
    tokens = tokens.join(known.filter(pl.col("key") != ""), on="surface", maintain_order="left")
    listed = tokens.group_by("index", maintain_order=True).agg(keys="key")
    listed = listed.filter(keys.list.len() <= MAX_TOKENS, keys.list.first() != PAUSE_KEY)

    every = listed["keys"].explode().drop_nulls()
    distinct = every.unique().sort()
    places = every.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32).to_numpy()
    phrases = names[listed["index"]].with_columns(
        tokens=listed["keys"].list.len(),
        case=name.replace_strict(odd, marks, default="", return_dtype=pl.String),
        length=name.str.len_chars().cast(pl.Int32),
    )
    return phrases.drop("name", "index"), distinct, places
