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
from atomsense.pipeline.promotion.inventory import Earlier, Loss, sizes
from atomsense.pipeline.promotion.scoring import Cases, score
from atomsense.pipeline.tracking import artifacts, registry
from atomsense.runtime.storage import digest, file_digest, read_json, write_json

TAG = "evaluation_record"
DIGEST_TAG = "evaluation_record_digest"
INVENTORY = "inventory"
PROBE_ROWS = 200
INPUTS = ("name", "source", "source_concept", "hierarchy", "text", "start", "end", "candidates")
# Loading a model leaves these in its folder: Python the first, and MLflow the second.
LEFT_BY_LOADING = {"__pycache__", "registered_model_meta"}


@dataclass(frozen=True)
class Record:
    checks: list[Finding]  # on the model's data
    trained_on: pl.Series  # the ids of atoms or documents
    cases: Cases
    test_sets: dict[str, str]  # what each kind of answer is judged on, in words
    examples: pl.DataFrame  # inputs, of which a few have the model's answers stored
    inventory: pl.DataFrame  # of the model's release
    earlier: list[Earlier]  # the releases before it, oldest first

    def save(self, model: Path, package: Path, folder: Path) -> pl.DataFrame:
        """Score the model in the folder `model` on the cases, and return its answers. `package` is its pyfunc."""
        answers = score(open_model(model, masked=True), self.cases)
        facts = {
            "checks": list(map(asdict, self.checks)),
            "test_sets": self.test_sets,
            "files": file_digests(model),
            "package": package_digests(package),
            "cases": list(self.cases),
            "sizes": sizes(self.inventory),
            "earlier": list(map(asdict, self.earlier)),
        }
        write_json(folder / "record.json", facts)
        tables = {"trained_on": self.trained_on.to_frame("id"), "answers": answers, "probe": self._probe(model)}
        for name, table in (tables | {INVENTORY: self.inventory} | self.cases).items():
            table.write_parquet(folder / f"{name}.parquet")
        return answers

    def _probe(self, folder: Path) -> pl.DataFrame:
        given = inputs(self.examples.gather_every(len(self.examples) // PROBE_ROWS + 1))
        return given.hstack(probe_answers(folder, given))


def inputs(cases: pl.DataFrame) -> pl.DataFrame:
    return cases.select(column for column in INPUTS if column in cases.columns)


def probe_answers(folder: Path, given: pl.DataFrame) -> pl.DataFrame:
    model = open_model(folder)
    answers = model.predict(given) if "name" in given.columns else model.disambiguate(given)
    return pl.DataFrame({"answer": answers.to_series(given.width), "confidence": answers["confidence"].fill_null(0)})


def file_digests(folder: Path, apart_from: Path | None = None) -> dict[str, str]:
    found = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and apart_from not in path.parents and LEFT_BY_LOADING.isdisjoint(name.parts):
            found[name.as_posix()] = file_digest(path)
    return found


def package_digests(package: Path) -> dict[str, str]:
    """Of all that MLflow stores around the model's own folder: the code, MLmodel and the requirements."""
    return file_digests(package, apart_from=locate(package))


def record_digest(folder: Path) -> str:
    return digest({name: own for name, own in file_digests(folder).items() if name.endswith((".json", ".parquet"))})


class Version:
    """A registered version with its evaluation record."""

    def __init__(self, registered: registry.ModelVersion) -> None:
        self.registered = registered
        self.name = registered.name
        self.number = int(registered.version)
        self.uri = registry.uri_of(registered)
        self.release = registered.tags.get("release", "unknown release")

    def __str__(self) -> str:
        return f"version {self.number} ({self.release})"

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
        return score(self.model, self.cases) if OLD_TAG in self.registered.tags else self.table("answers")

    @cached_property
    def trained_on(self) -> pl.DataFrame:
        return self.table("trained_on")

    @cached_property
    def earlier(self) -> list[Earlier]:
        return [
            Earlier(one["release"], one["sizes"], [Loss(**loss) for loss in one["losses"]])
            for one in self.facts.get("earlier", [])
        ]

    def read_whole(self) -> None:
        """Raise if any table of the record cannot be read. Those of 0.3.0 and earlier have no digest to tell by."""
        stored_answers = [] if OLD_TAG in self.registered.tags else ["answers"]
        for name in ("trained_on", "probe", *stored_answers, *self.facts["cases"]):
            self.table(name)

    def table(self, name: str) -> pl.DataFrame:
        try:
            return pl.read_parquet(self._folder / f"{name}.parquet", glob=False)
        except (pl.exceptions.PolarsError, OSError) as error:
            raise InputError(f"the evaluation record of {self} is damaged ({name}.parquet)") from error

    @cached_property
    def _folder(self) -> Path:
        tags = self.registered.tags
        if OLD_TAG in tags:
            return current_record(artifacts.fetch(tags[OLD_TAG]))
        if TAG not in tags:
            raise InputError(f"{self} has no evaluation record, since `dvc repro` did not register it")
        folder = artifacts.fetch(tags[TAG])
        if DIGEST_TAG in tags and record_digest(folder) != tags[DIGEST_TAG]:
            raise InputError(f"the evaluation record of {self} has changed since it was registered ({folder})")
        return folder
