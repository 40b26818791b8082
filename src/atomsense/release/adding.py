"""Add a later source to the earlier ones, and give types to the concepts that came without."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.obo import in_umls
from atomsense.release.tables import SCHEMAS, Tables
from atomsense.release.vocabularies import REVIEWED

LABELS = ("concept", "group", "types", "predicted")
# A code such as a MeSH descriptor's spans several concepts, and stands for that of its main heading.
HEADINGS = ("PT", "MH", "NM", "SCN", "HT")

# Terms in, and `predicted_group` and `predicted_type` for each out; or None where there is no model.
Predict = Callable[[pl.DataFrame], pl.DataFrame | None]


def added(earlier: Tables, later: Tables) -> Tables:
    """A concept keeps its preferred name and its first true label.

    An atom replaces one with the same id, but is left out if its source already gives the concept that name.
    """
    new = later.atoms.select(*SCHEMAS["atoms"]).collect()
    ids = new.lazy().select("aui")
    kept = earlier.atoms.select(*SCHEMAS["atoms"]).join(ids, on="aui", how="anti", maintain_order="left")
    known = kept.join(new.lazy(), on="concept", how="semi").select(LABELS).unique("concept").collect()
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


def resolved(vocabulary: Tables, earlier: pl.LazyFrame, path: Path) -> Tables:
    """A vocabulary whose concepts go by the ids that the `earlier` atoms have for them.

    The UMLS has `HP:0001945` as a code of one of its concepts. A curator may also decide on a bare code.
    """
    given = vocabulary.atoms.select("concept", "name", "decided").unique("concept", maintain_order=True)
    unknown = given.join(earlier, on="concept", how="anti", maintain_order="left").collect()
    spellings = [
        (concept, source, code)
        for concept, decided in unknown.select("concept", "decided").rows()
        for source, bare in [in_umls(concept)]
        if source or decided
        for code in {concept, bare}
    ]
    codes = pl.LazyFrame(spellings, dict.fromkeys(("given", "maker", "code"), pl.String), orient="row")
    heading = pl.col("term_type").is_in(HEADINGS).fill_null(False)
    found = (
        earlier.join(codes, on="code")
        .filter((pl.col("code") == pl.col("given")) | (pl.col("source") == pl.col("maker")))
        .filter(heading == heading.any().over("given", "source"))
        .select("given", "concept")
        .unique()
        .unique("given", keep="none")
    )
    known_as = dict(found.collect().rows())
    for concept, name, decided in unknown.rows():
        if decided and concept not in known_as and not concept.startswith(f"{REVIEWED}:"):
            raise InputError(
                f"{path}: {name!r} is decided as {concept!r}, which is the id or code of no single concept in the "
                "sources before it. Name the release first, and then the workbook."
            )

    def renamed(table: pl.LazyFrame, *columns: str) -> pl.LazyFrame:
        return table.with_columns(pl.col("concept", *columns).replace(known_as))

    return replace(
        vocabulary,
        atoms=renamed(vocabulary.atoms),
        all_auis=renamed(vocabulary.all_auis),
        relations=renamed(vocabulary.relations, "other").filter(pl.col("concept") != pl.col("other")),
        definitions=renamed(vocabulary.definitions),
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


def _relabelled(atoms: pl.LazyFrame, labels: pl.DataFrame) -> pl.LazyFrame:
    return atoms.update(labels.lazy(), on="concept", maintain_order="left")
