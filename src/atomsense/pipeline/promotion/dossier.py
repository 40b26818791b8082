"""What is stored beside each registered version, so that it can be judged later from the registry alone."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from atomsense import api
from atomsense.errors import InputError
from atomsense.pipeline.tracking import artifacts, registry
from atomsense.runtime.kinds import GROUPS_MODEL
from atomsense.runtime.locations import project_root
from atomsense.runtime.storage import MANIFEST, read_json, write_json

FOLDER = "dossier"
PROBE_ROWS = 200
# Labelled cases have an `id` (atom or document), a `truth`, and the `concept` and `group` that they count under.
INPUTS = ("name", "source", "source_concept", "hierarchy", "text", "start", "end", "candidates")


@dataclass(frozen=True)
class Dossier:
    checks: list[dict[str, Any]]  # the expectations on the model's data
    trained_on: pl.Series  # ids
    cases: pl.DataFrame  # the newest labelled test set
    cases_name: str
    examples: pl.DataFrame  # cases, of which a few have the model's answers stored
    stand_in: str | None = None  # the content hash of the same recipe's model on the release before
    validation: pl.DataFrame = field(default_factory=pl.DataFrame)  # cases, with `right` and `confidence`

    def save(self, model: Path, folder: Path) -> None:
        """`model` is the folder of the model that answers the examples."""
        probe = self.examples.gather_every(len(self.examples) // PROBE_ROWS + 1)
        tables = {"trained_on": self.trained_on.to_frame("id"), "cases": self.cases, "validation": self.validation}
        write_json(folder / "record.json", {key: getattr(self, key) for key in ("checks", "cases_name", "stand_in")})
        for name, table in (tables | {"probe": scored(api.load(model), probe)}).items():
            table.write_parquet(folder / f"{name}.parquet")


def scored(model: Any, cases: pl.DataFrame) -> pl.DataFrame:
    """Add a model's `answer`, its `confidence`, and whether it is `right`."""
    given = inputs(cases)
    answers = model.predict(given) if "name" in given.columns else model.disambiguate(given)
    answer = answers["predicted_group" if "name" in given.columns else "concept"]
    confidence = answers["confidence"].fill_null(0)
    return cases.with_columns(answer=answer, confidence=confidence, right=answer.eq_missing(cases["truth"]))


def inputs(cases: pl.DataFrame) -> pl.DataFrame:
    return cases.select(column for column in INPUTS if column in cases.columns)


class Entry:
    """A registered version with its dossier."""

    def __init__(self, version: registry.ModelVersion) -> None:
        self.version, self.number = version, int(version.version)
        self.uri = registry.uri_of(version)

    def __str__(self) -> str:
        return f"version {self.number} ({self.version.tags.get('release', 'unknown release')})"

    @cached_property
    def record(self) -> dict[str, Any]:
        return dict(read_json(self._folder / "record.json"))

    def table(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self._folder / f"{name}.parquet", glob=False)

    def unseen(self, cases: pl.DataFrame) -> pl.DataFrame:
        return cases.join(self.table("trained_on"), on="id", how="anti", maintain_order="left")

    def judged_through(self, cases: pl.DataFrame) -> Self | None:
        """This model if it was not trained on most of the cases, or else its recipe's model on the release before."""
        if 2 * len(self.unseen(cases)) > len(cases):
            return self
        earlier = self.record["stand_in"] and registry.find(self.version.name, self.record["stand_in"])
        return type(self)(earlier).judged_through(cases) if earlier else None

    def score(self, owner: "Entry") -> pl.DataFrame:
        """This model's answers to those of `owner`'s cases that it was not trained on."""
        return scored(self._model(owner), self.unseen(owner.table("cases").with_row_index("case")))

    def _model(self, owner: "Entry") -> Any:
        if self.version.name != GROUPS_MODEL:
            return api.load(self.uri)
        from atomsense.groups.model import GroupModel

        stored = (project_root() or Path()) / "data/embeddings" / owner.version.tags["release"]
        return GroupModel(api.locate(self.uri), stored if (stored / MANIFEST).exists() else None)

    @cached_property
    def _folder(self) -> Path:
        if FOLDER not in self.version.tags:
            raise InputError(f"{self.uri} has no dossier, since `dvc repro` did not register it")
        return artifacts.fetch(self.version.tags[FOLDER])
