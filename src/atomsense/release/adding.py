"""Add a later source to the earlier ones, and give types to the concepts that came without."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import polars as pl

from atomsense.release.tables import SCHEMAS, Tables
from atomsense.runtime.progress import notice
from atomsense.text.normalising import clean

LABELS = ("concept", "group", "types", "predicted")

# Terms in, and `predicted_group` and `predicted_type` for each out; or None where there is no model.
Predict = Callable[[pl.DataFrame], pl.DataFrame | None]


def added(earlier: Tables, later: Tables, path: Path) -> Tables:
    """A concept keeps its preferred name and its first true label.

    An atom replaces one with the same id, but is left out if its source already gives the concept that name. A
    decision replaces any earlier one about its name. `path` is where the `later` tables come from.
    """
    new = later.atoms.select(*SCHEMAS["atoms"]).collect()
    ids = pl.concat([new.select("aui"), _overruled(earlier.atoms, new)]).lazy()
    kept = earlier.atoms.select(*SCHEMAS["atoms"]).join(ids, on="aui", how="anti", maintain_order="left")
    known = kept.join(new.lazy(), on="concept", how="semi").select(LABELS).unique("concept").collect()
    _report_other_labels(known, new, path)
    labels = (
        pl.concat([known, new.select(LABELS)])
        .sort(pl.col("group").is_null(), "predicted", maintain_order=True)
        .unique("concept", keep="first")
    )
    is_new = ~pl.col("concept").is_in(known["concept"].implode())
    unseen = new.lazy().join(kept, on=["concept", "source", "name"], how="anti", maintain_order="left")
    atoms = pl.concat([kept, unseen.with_columns(pl.col("preferred") & is_new)])
    replaced = earlier.atoms.join(ids, on="aui", how="semi").select(pl.len()).collect().item()
    before, after = earlier.facts, later.facts
    facts = {
        "dropped": dict(Counter(before["dropped"]) + Counter(after["dropped"]) + Counter(replaced=replaced)),
        "inactive": before["inactive"] + after["inactive"],
        "synonym_fields": before["synonym_fields"] | after["synonym_fields"],
        "rule_made_labels": before["rule_made_labels"] or after["rule_made_labels"],
    }
    return Tables(
        _relabelled(atoms, labels),
        pl.concat([earlier.all_auis.join(ids, on="aui", how="anti", maintain_order="left"), later.all_auis]),
        pl.concat([earlier.relations, later.relations]),
        pl.concat([earlier.definitions, later.definitions]),
        before | facts,
    )


def with_predictions(tables: Tables, predict: Predict) -> Tables:
    """A concept without a type gets the one that most of its names are predicted to have."""
    untyped = tables.atoms.filter("predicted", pl.col("group").is_null())
    terms = untyped.select("concept", "name", "source", "source_concept", "hierarchy").collect()
    if terms.is_empty() or (answers := predict(terms.drop("concept"))) is None:
        return tables
    labels = (
        answers.select(terms["concept"], group="predicted_group", type="predicted_type")
        .cast(pl.String)
        .sort(pl.len().over("concept", "group"), pl.len().over(pl.all()), descending=True, maintain_order=True)
        .unique("concept", keep="first")
        .select("concept", "group", types=pl.concat_list("type").list.drop_nulls(), predicted=True)
    )
    return replace(tables, atoms=_relabelled(tables.atoms, labels))


def _overruled(earlier: pl.LazyFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The ids of earlier decisions about the names that are decided anew, in capitals or not."""
    decided = {clean(name).casefold() for name in new.filter("decided")["name"]}
    before = earlier.filter("decided").select("aui", "name").collect()
    overruled = [aui for aui, name in before.rows() if clean(name).casefold() in decided]
    return pl.DataFrame({"aui": overruled}, {"aui": pl.String})


def _report_other_labels(known: pl.DataFrame, new: pl.DataFrame, path: Path) -> None:
    given = new.filter(~pl.col("predicted")).unique("concept", keep="first", maintain_order=True)
    both = given.join(known.filter(~pl.col("predicted")).drop_nulls("group"), on="concept", suffix="_kept")
    other_type = pl.col("types").list.set_difference("types_kept").list.len() > 0
    if len(differing := both.filter((pl.col("group") != pl.col("group_kept")) | other_type).sort("concept")):
        row = differing.row(0, named=True)
        ignored, kept = (" ".join(row[f"types{side}"] or [row[f"group{side}"]]) for side in ("", "_kept"))
        notice(
            f"{path}: gives another type to known concepts ({len(differing):,}), which keep their own: "
            f"{row['concept']} stays {kept}, and is not {ignored}. For its types to hold, name this source first."
        )


def _relabelled(atoms: pl.LazyFrame, labels: pl.DataFrame) -> pl.LazyFrame:
    return atoms.update(labels.lazy(), on="concept", maintain_order="left")
