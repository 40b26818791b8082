"""All that the sense methods take from a release: its concepts, their names, codes and relations."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from atomsense.release.tables import Release
from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.runtime.storage import read_manifest, stored
from atomsense.senses.concepts import Selection, concept_table
from atomsense.senses.graph import Graph, write_graph
from atomsense.senses.tagger.lexicon import Lexicon, write_lexicon
from atomsense.senses.tagger.tagger import Tagger
from atomsense.senses.tagger.variants import Variants

KIND = "concept index"


def build_index(release: Release, preferred_source: str, out: Path) -> None:
    with stored(out, KIND, release=release.digest, preferred_source=preferred_source) as (folder, facts):
        concepts = concept_table(release)
        write_mapped(concepts, folder / "concepts")
        numbered = concepts.lazy().select("concept", main_name="name").with_row_index("sense")
        named = release.atoms().drop_nulls("name").join(numbered, on="concept")
        main = pl.col("name").str.to_lowercase() == pl.col("main_name").str.to_lowercase()
        atoms = named.select("sense", "source", "code", "name", "preferred", main=main).collect()
        facts["sources"] = atoms["source"].drop_nulls().unique().sort().to_list()

        coded = "sense", "source", "code"
        codes = atoms.group_by(coded).agg(pl.col("preferred").any())
        codes = codes.sort("sense", ~pl.col("preferred"), "source", "code", nulls_last=True).select(coded)
        write_mapped(with_numbered_sources(codes, facts["sources"]), folder / "codes")
        preferred = pl.col("source").eq_missing(preferred_source).cast(pl.UInt8)
        names = atoms.join(codes.with_row_index("row"), on=coded, nulls_equal=True).select(
            "name", "sense", "main", code="row", standing=preferred + preferred.max().over("sense")
        )
        del atoms, codes
        write_lexicon(names, concepts["group"], folder / "lexicon")
        facts["edges"] = write_graph(release, concepts, folder / "graph")


def with_numbered_sources(codes: pl.DataFrame, sources: list[str]) -> pl.DataFrame:
    return codes.with_columns(pl.col("source").cast(pl.Enum(sources)).to_physical().cast(pl.Int16).fill_null(-1))


class Index:
    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder, KIND)
        self.sources: list[str] = self.manifest["sources"]
        self.concepts, self.codes = read_mapped(folder / "concepts"), read_mapped(folder / "codes")
        self.graph, self.lexicon = Graph(folder / "graph"), Lexicon(folder / "lexicon")
        self.variants = Variants(folder / "lexicon", self.lexicon.keys)

    @cached_property
    def tagger(self) -> Tagger:
        return self.tagger_of(())

    def tagger_of(self, sources: Sequence[str]) -> Tagger:
        chosen = [self.sources.index(source) for source in sources]
        return Tagger(self.lexicon, Selection(self.concepts, self.codes, chosen))

    def look_up(self, phrases: list[str]) -> list[list[int]]:
        """All senses of each whole phrase."""
        return [sorted({entry.sense for entry in entries}) for entries in self.tagger.entries(phrases)]

    def concept_named(self, name: str) -> str | None:
        """The one concept that has this as its main name, or else the one that has it at all."""
        found = self.concepts[pl.Series(self.look_up([name])[0], dtype=pl.UInt32)]
        main = found.filter(pl.col("name").str.to_lowercase() == name.lower())
        return next((rows["concept"].item() for rows in (main, found) if len(rows) == 1), None)
