"""All that the sense methods take from a release: its concepts, their names and their relations."""

from pathlib import Path

import polars as pl

from atomsense.release.tables import Release
from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.runtime.storage import read_manifest, stored
from atomsense.senses.concepts import concept_table
from atomsense.senses.graph import Graph, write_graph
from atomsense.senses.tagger.lexicon import Lexicon, write_lexicon
from atomsense.senses.tagger.tagger import Tagger

KIND = "concept index"


def build_index(release: Release, preferred_source: str, out: Path) -> None:
    with stored(out, KIND, release=release.digest, preferred_source=preferred_source) as (folder, facts):
        concepts = concept_table(release)
        write_mapped(concepts, folder / "concepts")
        write_lexicon(release, concepts, preferred_source, folder / "lexicon")
        facts["sources"] = concepts["sources"].explode().drop_nulls().unique().sort().to_list()
        facts["edges"] = write_graph(release, concepts, folder / "graph")


class Index:
    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder, KIND)
        self.sources: list[str] = self.manifest["sources"]
        self.concepts = read_mapped(folder / "concepts")
        self.graph = Graph(folder / "graph")
        self.tagger = Tagger(Lexicon(folder / "lexicon"), self.concepts)

    def concept_named(self, name: str) -> str | None:
        """The one concept that has this as its main name, or else the one that has it at all."""
        found = self.concepts[self.tagger.look_up(pl.Series([name]))[0]]
        main = found.filter(pl.col("name").str.to_lowercase() == name.lower())
        return next((rows["concept"].item() for rows in (main, found) if len(rows) == 1), None)
