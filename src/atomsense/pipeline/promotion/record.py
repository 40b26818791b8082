"""The evaluation record: what is stored beside each version, so that the registry alone can judge it later."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.errors import InputError
from atomsense.migrations import open_model
from atomsense.migrations.records import OLD_TAG, current_record
from atomsense.pipeline.checks.findings import Finding
from atomsense.pipeline.loading import locate
from atomsense.pipeline.promotion.scoring import Cases, score
from atomsense.pipeline.tracking import artifacts, registry
from atomsense.runtime.storage import file_digest, read_json, write_json

TAG = "evaluation_record"
PROBE_ROWS = 200
INPUTS = ("name", "source", "source_concept", "hierarchy", "text", "start", "end", "candidates")


@dataclass(frozen=True)
class Record:
    checks: list[Finding]  # on the model's data
    trained_on: pl.Series  # the ids of atoms or documents
    cases: Cases
    test_sets: dict[str, str]  # what each kind of answer is judged on, in words
    examples: pl.DataFrame  # inputs, of which a few have the model's answers stored

    def save(self, model: Path, folder: Path) -> pl.DataFrame:
        """Score the model in the folder `model` on the cases, and return its answers."""
        answers = score(open_model(model, masked=True), self.cases)
        facts = {"checks": list(map(asdict, self.checks)), "test_sets": self.test_sets, "files": file_digests(model)}
        write_json(folder / "record.json", facts | {"cases": list(self.cases)})
        tables = {"trained_on": self.trained_on.to_frame("id"), "answers": answers, "probe": self._probe(model)}
        for name, table in (tables | self.cases).items():
            table.write_parquet(folder / f"{name}.parquet")
        return answers

    def _probe(self, folder: Path) -> pl.DataFrame:
        given = inputs(self.examples.gather_every(len(self.examples) // PROBE_ROWS + 1))
        model: Any = open_model(folder)
        answers = model.predict(given) if "name" in given.columns else model.disambiguate(given)
        return given.with_columns(answer=answers.to_series(given.width), confidence=answers["confidence"].fill_null(0))


def inputs(cases: pl.DataFrame) -> pl.DataFrame:
    return cases.select(column for column in INPUTS if column in cases.columns)


def file_digests(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in files}


class Version:
    """A registered version with its evaluation record."""

    def __init__(self, registered: registry.ModelVersion) -> None:
        self.registered, self.name, self.number = registered, registered.name, int(registered.version)
        self.uri = registry.uri_of(registered)

    def __str__(self) -> str:
        return f"version {self.number} ({self.registered.tags.get('release', 'unknown release')})"

    @cached_property
    def facts(self) -> dict[str, Any]:
        return dict(read_json(self._folder / "record.json"))

    @cached_property
    def cases(self) -> Cases:
        return {name: self.table(name) for name in self.facts["cases"]}

    @cached_property
    def model(self) -> Any:
        return open_model(locate(self.uri), masked=True)

    @cached_property
    def answers(self) -> pl.DataFrame:
        """Its answers to its own cases, as it gave them when it was registered. Older records hold none."""
        return self.table("answers") if (self._folder / "answers.parquet").exists() else score(self.model, self.cases)

    @cached_property
    def trained_on(self) -> pl.DataFrame:
        return self.table("trained_on")

    def table(self, name: str) -> pl.DataFrame:
        try:
            return pl.read_parquet(self._folder / f"{name}.parquet", glob=False)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"the evaluation record of {self} is damaged ({name}.parquet)") from error

    @cached_property
    def _folder(self) -> Path:
        tags = self.registered.tags
        if OLD_TAG in tags:
            return current_record(artifacts.fetch(tags[OLD_TAG]))
        if TAG not in tags:
            raise InputError(f"{self} has no evaluation record, since `dvc repro` did not register it")
        return artifacts.fetch(tags[TAG])
