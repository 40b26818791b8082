"""What is expected of each kind of table. An expectation that is not met stops the work, unless it says otherwise."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from atomsense.encoders.store import SHARD_TEXTS, read_texts, read_vectors
from atomsense.groups.methods import Method
from atomsense.pipeline.checks import expectations as expect
from atomsense.pipeline.checks.expectations import Expectation, Suite
from atomsense.pipeline.checks.findings import WARNING
from atomsense.pipeline.checks.settings import LARGE_ATOMS, LARGE_SHARE, Limits
from atomsense.release.tables import Release

if TYPE_CHECKING:
    from atomsense.senses.index import Index

ATOM_COLUMNS = ("aui", "concept", "source", "name", "group")


def release_suites(release: Release, previous: Release | None, limits: Limits) -> list[Suite]:
    # A type that a model predicted says nothing about the data.
    predicted = pl.col("predicted")
    group = pl.when(~predicted).then("group").alias("group")
    atoms = release.atoms().with_columns(group, typed=predicted | pl.col("group").is_not_null())
    table = atoms.select(*ATOM_COLUMNS, "typed").collect()
    expectations = [
        *(expect.present(column) for column in ("aui", "concept", "source", "name")),
        expect.unique("aui", "No two atoms share an id"),
        expect.known_group("group"),
        _labelled(limits),
    ]
    if previous is None:
        return [Suite("release", table, expectations)]
    earlier = previous.atoms().select("aui", "source", "code", "name", "hierarchy", group).collect()
    sources = earlier["source"].drop_nulls().unique().sort().to_list()
    expectations += [
        expect.enough_rows(len(earlier), f"The release has not shrunk from {len(earlier):,} atoms"),
        expect.among("source", sources, "Every source was in the previous release", WARNING),
        *_no_drift(table, earlier, limits),
    ]
    new = atoms.join(previous.all_auis(), on="aui", how="anti", maintain_order="left")
    return [
        Suite("release", table, expectations),
        *_kept_atoms(atoms, earlier, limits),
        _new_atoms(new.select(*ATOM_COLUMNS, "code", "typed").collect(), table, earlier, limits),
    ]


def embedding_suites(embeddings: Path) -> list[Suite]:
    def suite(shard: Path) -> Suite:
        vectors = read_vectors(shard)
        blocks = np.array_split(vectors, len(vectors) // SHARD_TEXTS + 1)
        lengths = np.concatenate([np.linalg.norm(block.astype(np.float32), axis=1) for block in blocks])
        unit = "Vectors have unit length (a string with no known word has none)"
        # Range checks skip NaN, so finiteness has a column of its own.
        expectations = [
            expect.holds("finite", "Vectors are finite"),
            expect.between("length", 0.99, 1.01, unit, WARNING, mostly=0.9),
        ]
        table = read_texts(shard).with_columns(length=lengths, finite=np.isfinite(lengths))
        return Suite(f"{shard.name} embeddings", table, expectations)

    return [suite(embeddings / name) for name in ("words", "transformer") if (embeddings / name).exists()]


def prediction_suite(predictions: pl.DataFrame, limits: Limits) -> Suite:
    methods = [method.value for method in Method if method in predictions.columns]
    expectations = []
    for method in methods:
        confidence = f"{method} confidence"
        expectations += [
            expect.present(method),
            expect.known_group(method),
            expect.present(confidence),
            expect.between(confidence, 0, 1, f"{confidence} is a probability"),
            expect.no_drift(method, predictions["group"], limits.max_drift, "the true groups"),
        ]
    table = predictions.select("aui", "name", *methods, *(f"{method} confidence" for method in methods))
    return Suite("predictions", table, expectations)


def graph_suite(index: "Index") -> Suite:
    from atomsense.senses.graph import LINKED

    parents = index.graph.matrix("parents")
    table = index.concepts.select("concept", "name").with_columns(
        neighbours=np.diff(index.graph.matrix(LINKED).indptr),
        acyclic=np.diff(parents.multiply(parents.T).tocsr().indptr) == 0,
    )
    expectations = [
        expect.between("neighbours", 1, None, "Most concepts have a relation", WARNING, mostly=0.5),
        expect.holds("acyclic", "Hardly any two concepts are each other's parent", WARNING, mostly=0.99),
    ]
    return Suite("graph", table, expectations)


def benchmark_suite(instances: pl.DataFrame, index: "Index") -> Suite:
    start, end = pl.col("start"), pl.col("end")
    table = instances.select(
        "benchmark",
        "term",
        "document",
        "gold",
        inside=(start >= 0) & (start < end) & (end <= pl.col("text").str.len_chars()),
        listed=pl.col("candidates").list.contains(pl.col("gold")),
        ambiguous=pl.col("candidates").list.len() > 1,
        known=pl.col("gold").is_in(index.concepts["concept"].implode()),
    )
    expectations = [
        expect.enough_rows(1, "There are instances"),
        expect.holds("inside", "The target lies inside its text"),
        expect.holds("listed", "The right sense is a candidate"),
        expect.holds("ambiguous", "Each term has two senses or more", WARNING),
        expect.holds("known", "The release has the right sense", WARNING),
    ]
    return Suite("benchmarks", table, expectations)


def _kept_atoms(atoms: pl.LazyFrame, earlier: pl.DataFrame, limits: Limits) -> list[Suite]:
    """A large source that was relabelled, or lost its hierarchy, would teach the model the same fault."""
    before = earlier.lazy().select("aui", was="group", had=pl.col("hierarchy").is_not_null())
    sources = (
        atoms.join(before, on="aui")
        .group_by("source")
        .agg(
            pl.len(),
            pl.sum("had"),
            relabelled=(pl.col("group") != pl.col("was")).mean(),
            flattened=pl.col("hierarchy").filter("had").is_null().mean(),
        )
        .filter(pl.col("len") >= LARGE_ATOMS, pl.col("len") >= LARGE_SHARE * pl.sum("len"))
    )
    shares = {}
    expectations = []
    for source, _, had, relabelled, flattened in sources.sort("source").collect().rows():
        if relabelled is not None:
            shares[column := f"{source} relabelled"] = relabelled
            description = f"Few atoms of {source} have changed their group"
            expectations.append(expect.share_at_most(column, limits.max_relabelled, description))
        if had >= LARGE_ATOMS:
            shares[column := f"{source} flattened"] = flattened
            description = f"Few atoms of {source} have lost their hierarchy"
            expectations.append(expect.share_at_most(column, limits.max_lost_hierarchy, description))
    return [Suite("kept atoms", pl.DataFrame([shares]), expectations)] if shares else []


def _new_atoms(new: pl.DataFrame, atoms: pl.DataFrame, earlier: pl.DataFrame, limits: Limits) -> Suite:
    expectations = [expect.enough_rows(1, "There are new atoms")]
    if len(new):
        # A model is tested on the new atoms, so old ones under new ids would flatter it.
        identity = pl.struct("source", "code", "name").hash()
        gone = earlier.join(atoms, on="aui", how="anti").select(identity).to_series()
        new = new.with_columns(truly_new=~identity.is_in(gone.implode()))
        renumbered = "Most new atoms are not old ones under a new id"
        expectations += [expect.holds("truly_new", renumbered, WARNING, mostly=0.5), _labelled(limits)]
    return Suite("new atoms", new, expectations + _no_drift(new, earlier, limits))


def _labelled(limits: Limits) -> Expectation:
    description = f"At least {100 * limits.min_labelled:g}% of atoms have a known type in MRSTY"
    return expect.holds("typed", description, mostly=limits.min_labelled)


def _no_drift(atoms: pl.DataFrame, earlier: pl.DataFrame, limits: Limits) -> list[Expectation]:
    comparable = atoms["group"].count() and earlier["group"].count()
    return [expect.no_drift("group", earlier["group"], limits.max_drift)] if comparable else []
