"""Register each model once, and leave a receipt by which later stages find it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from atomsense.errors import InputError
from atomsense.params import NO_RELEASE
from atomsense.pipeline.checks.findings import Finding
from atomsense.pipeline.promotion.figures import figures
from atomsense.pipeline.promotion.record import DIGEST_TAG, TAG, Record, record_digest
from atomsense.pipeline.promotion.scoring import KINDS
from atomsense.pipeline.stages.checks import required_findings
from atomsense.pipeline.stages.plan import code_digest
from atomsense.pipeline.stages.project import REGISTERED, REPORTS, Project, leave_empty
from atomsense.pipeline.stages.records import group_record, releases_before, sense_record
from atomsense.pipeline.tracking import registry
from atomsense.pipeline.tracking.artifacts import fetch, folder_of, share
from atomsense.pipeline.tracking.packaging import FLAVOURS, PACKAGE, log_model
from atomsense.pipeline.tracking.runs import tracked
from atomsense.pipeline.tracking.store import lock
from atomsense.runtime.kinds import GROUPS_MODEL, MODEL_KINDS, SENSES_MODEL
from atomsense.runtime.progress import notice
from atomsense.runtime.staging import scratch_beside
from atomsense.runtime.storage import MANIFEST, digest, file_digest, read_json, write_json

SENSES_RECEIPT = REGISTERED / "senses.json"
ALIASES = REPORTS / "aliases.json"
PACKING_CODE = (
    *("tracking/packaging.py", "stages/records.py"),
    *("promotion/scoring.py", "promotion/record.py", "promotion/inventory.py"),
)
FACTS = ("release", "sample", "seed", "encoders", "encoder", "corpus", "documents", "calibrated_on", "hashes")


def register(project: Project) -> None:
    leave_empty(receipt_of(NO_RELEASE), SENSES_RECEIPT, *map(receipt_of, project.names))
    newest = []
    for name in project.names if project.params.groups.enabled else ():
        checks = required_findings("releases", name) + required_findings("embeddings", name)
        record = partial(group_record, project, name)
        earlier = _earlier_digests(project, name)
        newest = [_register(GROUPS_MODEL, project.model(name), checks, record, receipt_of(name), earlier)]
    if project.params.senses.enabled:
        from atomsense.pipeline.stages.senses import BENCHMARKS, MENTION_CASES, MODEL

        checks = required_findings("releases", project.newest) + required_findings("senses", "benchmarks")
        record = partial(sense_record, project, MODEL, BENCHMARKS, MENTION_CASES)
        data = [*_earlier_digests(project, project.newest), file_digest(BENCHMARKS), file_digest(MENTION_CASES)]
        newest.append(_register(SENSES_MODEL, MODEL, checks, record, SENSES_RECEIPT, data))
    for version in newest:
        registry.nominate(version)
        registry.keep_history(version.name)  # of a champion that an earlier atomsense promoted, or MLflow's UI
    # The report depends on this file, and so is written again after a promotion.
    write_json(ALIASES, {model: registry.aliases(model) for model in MODEL_KINDS})
    registry.remember_all()


def receipt_of(release: str) -> Path:
    return REGISTERED / f"{release}.json"


def registered(model: str, receipt: Path) -> registry.ModelVersion:
    facts = read_json(receipt)
    if version := registry.find(model, facts["content"]):
        return version
    raise InputError(f"The {model} model of {facts['release']} is not in the registry. Run `dvc repro`.")


def as_params(facts: dict[str, Any]) -> dict[str, Any]:
    """A model's facts and settings, for a run."""
    return {key: facts[key] for key in FACTS if key in facts} | dict(facts["settings"])


def _earlier_digests(project: Project, name: str) -> list[str]:
    return [digest(earlier, project.release(earlier).digest) for earlier in releases_before(project, name)]


def _register(
    model: str,
    folder: Path,
    checks: list[Finding],
    record: Callable[[list[Finding]], Record],
    receipt: Path,
    data: list[str],
) -> registry.ModelVersion:
    """A version is its weights, the code that answers with them, and what it is judged on: `data` has its digests."""
    manifest = read_json(folder / MANIFEST)
    facts = {key: manifest[key] for key in (*FACTS, "settings") if key in manifest}
    judged_on = [(finding.description, finding.status) for finding in checks], data
    packing = [file_digest(PACKAGE / "pipeline" / file) for file in PACKING_CODE]
    content = digest(manifest["digest"], code_digest(f"pipeline.tracking.{FLAVOURS[model][0]}"), packing, judged_on)
    with lock("registry"):
        version = registry.find(model, content) or _add(model, content, folder, facts, record(checks))
    # No version number is kept, since another registry numbers the same model differently.
    write_json(receipt, {"content": content} | facts)
    return version


def _add(model: str, content: str, folder: Path, facts: dict[str, Any], record: Record) -> registry.ModelVersion:
    release = facts["release"]
    with tracked(f"{model}-training", f"model {release}", as_params(facts)) as run:
        uri = log_model(model, folder, release)
        with scratch_beside(Path("models", model).resolve()) as scratch:
            answers = record.save(folder, fetch(uri), scratch)
            of_record = {TAG: f"runs:/{run.id}/{TAG}", DIGEST_TAG: record_digest(scratch)}
            run.files(scratch, TAG)
        found = {kind: figures(own) for kind in KINDS[model] if len(own := answers.filter(kind=kind))}
        test_sets = {kind: f"{found[kind]['cases']:,} {record.test_sets[kind]}" for kind in found}
        tags = {"release": release, "sample": facts.get("sample")} | of_record
        if (main := KINDS[model][0]) in found:
            tags |= {key: round(found[main][key], 5) for key in ("accuracy", "calibration_error")}
            tags["test_set"] = test_sets[main]
        version = registry.add(model, content, uri, run, tags)
        share(folder_of(version), [folder])
        for kind in found:
            registry.add_figures(version, run, test_sets[kind], found[kind], kind)
    notice(f"Registered the model of {release} as {model} version {version.version}")
    return version
