"""All that the sense methods take from a release: its lexicon, and its concepts' relations and definitions."""

from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from atomsense.lexicon.caching import lexicon_of, store
from atomsense.lexicon.index import Lexicon
from atomsense.lexicon.selection import Selection
from atomsense.release.tables import Release
from atomsense.runtime.lookup import Indices, positions
from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.runtime.storage import read_manifest, stored
from atomsense.senses.finding.tagger import Tagger
from atomsense.senses.graph import Graph, write_graph

KIND = "concept index"
NAMES_READ, DEFINITION_KEPT = 5, 300  # of a concept; characters


def build_index(release: Release, preferred_source: str, out: Path) -> None:
    lexicon = lexicon_of(release)
    definitions = release.definitions().group_by("concept").agg(pl.col("definition").first().str.head(DEFINITION_KEPT))
    concepts = lexicon.concepts.select("concept")
    with stored(out, KIND, release=release.digest, preferred_source=preferred_source) as (folder, facts):
        store(lexicon, folder / "lexicon")
        defined = concepts.join(definitions.collect(), on="concept", how="left", maintain_order="left")
        write_mapped(defined.select("definition"), folder / "definitions")
        facts["edges"] = write_graph(release, concepts, folder / "graph")


class Index:
    """With another release's `lexicon`, the senses are its concepts. Those that the model knows keep their nodes."""

    def __init__(self, folder: Path, lexicon: Lexicon | None = None) -> None:
        self.manifest = read_manifest(folder, KIND)
        self.graph = Graph(folder / "graph")
        self.definitions = read_mapped(folder / "definitions")["definition"]
        own = Lexicon.open(folder / "lexicon")
        self.lexicon = lexicon or own
        self.concepts = self.lexicon.concepts
        # For each sense, its number in the graph and in all that was learnt, or -1.
        self.nodes = np.arange(len(own.concepts))
        if self.lexicon.digest != own.digest:
            self.nodes = positions(own.concepts["concept"], self.concepts["concept"])

    @cached_property
    def tagger(self) -> Tagger:
        return self.tagger_of(Selection(self.lexicon))

    def tagger_of(self, selection: Selection) -> Tagger:
        return Tagger(selection, self.manifest["preferred_source"])

    def all_names(self, senses: Indices) -> list[str]:
        return ["; ".join(names) for names in self.lexicon.synonyms(senses, NAMES_READ)]

    def concept_named(self, name: str) -> str | None:
        """The one concept that has this as its main name, or else the one that has it at all."""
        (names,) = self.tagger.names_of([name])
        found = self.concepts[pl.Series(sorted({one.concept for one in names}), dtype=pl.UInt32)]
        main = found.filter(pl.col("name").str.to_lowercase() == name.lower())
        return next((rows["concept"].item() for rows in (main, found) if len(rows) == 1), None)
