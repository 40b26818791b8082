"""What is expected of each kind of table. A failure stops the work, unless its severity is a warning."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import great_expectations.expectations as gxe
import numpy as np
import polars as pl
from great_expectations.expectations import Expectation

from atomsense.encoders.store import SHARD_TEXTS, read_texts, read_vectors
from atomsense.groups.methods import Method
from atomsense.pipeline.checks.settings import Limits
from atomsense.release.semantic_types import GROUPS
from atomsense.release.tables import Release
from atomsense.senses.graph import LINKED
from atomsense.senses.index import Index

ATOM_COLUMNS = ("aui", "concept", "source", "name", "group")
WARNING: dict[str, Any] = {"severity": "warning"}


@dataclass(frozen=True)
class Suite:
    name: str
    table: pl.DataFrame
    expectations: Sequence[Expectation]


def release_suites(release: Release, previous: Release | None, limits: Limits) -> list[Suite]:
    atoms = release.atoms().select(ATOM_COLUMNS).collect()
    expectations = [
        *(_present(column) for column in ("aui", "concept", "source", "name")),
        gxe.ExpectColumnValuesToBeUnique(column="aui", description="No two atoms share an id"),
        _known_group("group"),
        _labelled(limits),
    ]
    if previous is None:
        return [Suite("release", atoms, expectations)]
    earlier = previous.atoms().select("aui", "source", "group").collect()
    expectations += [
        gxe.ExpectTableRowCountToBeBetween(
            min_value=len(earlier), description=f"The release has not shrunk from {len(earlier):,} atoms", **WARNING
        ),
        gxe.ExpectColumnValuesToBeInSet(
            column="source",
            value_set=earlier["source"].unique().sort().to_list(),
            description="Every source was in the previous release",
            **WARNING,
        ),
        _no_drift("group", earlier["group"], limits),
    ]
    new = release.new_since(previous).select(ATOM_COLUMNS).collect()
    return [Suite("release", atoms, expectations), new_atoms_suite(new, earlier, limits)]


def new_atoms_suite(new: pl.DataFrame, training: pl.DataFrame, limits: Limits) -> Suite:
    expectations: list[Expectation] = [
        gxe.ExpectTableRowCountToBeBetween(min_value=1, description="There are new atoms", **WARNING)
    ]
    if len(new):
        expectations += [_unseen(), _labelled(limits), _no_drift("group", training["group"], limits)]
    return Suite("new atoms", _with_overlap(new, training["aui"]), expectations)


def embedding_suites(embeddings: Path) -> list[Suite]:
    def suite(shard: Path) -> Suite:
        vectors = read_vectors(shard)
        blocks = np.array_split(vectors, len(vectors) // SHARD_TEXTS + 1)
        lengths = np.concatenate([np.linalg.norm(block.astype(np.float32), axis=1) for block in blocks])
        expectations = [
            gxe.ExpectColumnValuesToBeUnique(column="text", description="Each string is embedded once"),
            # Range checks skip NaN, so finiteness has a column of its own.
            gxe.ExpectColumnValuesToBeInSet(column="finite", value_set=[True], description="Vectors are finite"),
            gxe.ExpectColumnValuesToBeBetween(
                column="length",
                min_value=0.99,
                max_value=1.01,
                mostly=0.9,
                description="Vectors have unit length (a string with no known word has none)",
                **WARNING,
            ),
        ]
        table = read_texts(shard).with_columns(length=lengths, finite=np.isfinite(lengths))
        return Suite(f"{shard.name} embeddings", table, expectations)

    return [suite(embeddings / "words"), suite(embeddings / "transformer")]


def prediction_suite(predictions: pl.DataFrame, training: Release, limits: Limits) -> Suite:
    known = training.atoms().select("aui", "group").collect()
    expectations = [gxe.ExpectColumnValuesToBeUnique(column="aui", description="One answer per atom"), _unseen()]
    for method in Method:
        confidence = f"{method} confidence"
        expectations += [
            _present(method.value),
            _known_group(method.value),
            _present(confidence),
            gxe.ExpectColumnValuesToBeBetween(
                column=confidence, min_value=0, max_value=1, description=f"{confidence} is a probability"
            ),
            _no_drift(method.value, predictions["group"], limits, "the true groups"),
        ]
    columns = ["aui", "name", *Method, *(f"{method} confidence" for method in Method)]
    return Suite("predictions", _with_overlap(predictions.select(columns), known["aui"]), expectations)


def graph_suite(index: Index) -> Suite:
    linked, parents = index.graph.matrix(LINKED), index.graph.matrix("parents")
    table = index.concepts.select("concept", "name").with_columns(
        neighbours=np.diff(linked.indptr),
        one_way_links=np.diff((linked != linked.T).indptr),
        parents_that_are_children=np.diff(parents.multiply(parents.T).tocsr().indptr),
    )
    expectations = [
        gxe.ExpectColumnValuesToBeUnique(column="concept", description="Each concept is one node"),
        _present("name"),
        gxe.ExpectColumnValuesToBeInSet(column="one_way_links", value_set=[0], description="The graph is undirected"),
        gxe.ExpectColumnValuesToBeBetween(
            column="neighbours", min_value=1, mostly=0.5, description="Most concepts have a relation", **WARNING
        ),
        gxe.ExpectColumnValuesToBeInSet(
            column="parents_that_are_children",
            value_set=[0],
            mostly=0.99,
            description="Hardly any two concepts are each other's parent",
            **WARNING,
        ),
    ]
    return Suite("graph", table, expectations)


def benchmark_suite(instances: pl.DataFrame, index: Index) -> Suite:
    start, end, known = pl.col("start"), pl.col("end"), index.concepts["concept"].implode()
    tests = {
        "The target lies inside its text": ((start >= 0) & (start < end) & (end <= pl.col("text").str.len_chars()), {}),
        "The right sense is a candidate": (pl.col("candidates").list.contains(pl.col("gold")), {}),
        "No term is both tuned and reported on": (pl.n_unique("part").over("benchmark", "term") == 1, {}),
        "Each term has two senses or more": (pl.col("candidates").list.len() > 1, WARNING),
        "The release has the right sense": (pl.col("gold").is_in(known), WARNING),
    }
    checked = (test.alias(description) for description, (test, _) in tests.items())
    expectations = [
        gxe.ExpectTableRowCountToBeBetween(min_value=1, description="There are instances", **WARNING),
        *(
            gxe.ExpectColumnValuesToBeInSet(column=description, value_set=[True], description=description, **severity)
            for description, (_, severity) in tests.items()
        ),
    ]
    return Suite("benchmarks", instances.select("benchmark", "term", "document", "gold", *checked), expectations)


def _present(column: str) -> Expectation:
    return gxe.ExpectColumnValuesToNotBeNull(column=column, description=f"Every row has its {column}")


def _known_group(column: str) -> Expectation:
    return gxe.ExpectColumnValuesToBeInSet(
        column=column, value_set=list(GROUPS), description=f"Every {column} is one of the 15 groups"
    )


def _labelled(limits: Limits) -> Expectation:
    description = f"At least {100 * limits.min_labelled:g}% of atoms have a known type in MRSTY"
    return gxe.ExpectColumnValuesToNotBeNull(column="group", mostly=limits.min_labelled, description=description)


def _with_overlap(atoms: pl.DataFrame, training: pl.Series) -> pl.DataFrame:
    return atoms.with_columns(in_training=pl.col("aui").is_in(training.implode()))


def _unseen() -> Expectation:
    return gxe.ExpectColumnValuesToBeInSet(
        column="in_training", value_set=[False], description="No test atom is in the training release"
    )


def _no_drift(column: str, reference: pl.Series, limits: Limits, of: str = "the previous release") -> Expectation:
    # One atom more in each group keeps the divergence finite when a group is new.
    counts = pl.concat([reference.drop_nulls(), pl.Series(GROUPS)]).to_frame("group")["group"].value_counts()
    values, atoms = counts.sort("group")
    return gxe.ExpectColumnKLDivergenceToBeLessThan(
        column=column,
        partition_object={"values": values.to_list(), "weights": (atoms / atoms.sum()).to_list()},
        threshold=limits.max_drift,
        description=f"The mix of {column} has not drifted from {of}",
        **WARNING,
    )
