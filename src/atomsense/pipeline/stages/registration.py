"""Register a model once, and leave a receipt by which later stages find it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from atomsense import __version__
from atomsense.errors import InputError
from atomsense.groups.methods import DEFAULT_METHOD
from atomsense.pipeline.promotion.dossier import FOLDER, Dossier
from atomsense.pipeline.tracking import registry
from atomsense.pipeline.tracking.packaging import log_model
from atomsense.pipeline.tracking.runs import tracked
from atomsense.pipeline.tracking.store import lock
from atomsense.runtime.kinds import MODEL_KINDS
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import assemble, digest, scratch_beside, write_json


def register_model(
    model: str,
    parts: dict[str, Path],
    facts: dict[str, Any],
    params: dict[str, Any],
    dossier: Callable[[], Dossier],
    receipt: Path,
) -> registry.ModelVersion:
    content, release = digest(facts, __version__), facts["release"]
    with lock("registry"):
        version = registry.find(model, content)
        if version is None:
            with (
                tracked(f"{model}-training", f"model {release}", params) as run,
                scratch_beside(Path("models", model).resolve()) as scratch,
            ):
                folder, papers = scratch / "model", scratch / FOLDER
                assemble(MODEL_KINDS[model], parts, facts, folder)
                dossier().save(folder, papers)
                run.files(papers, FOLDER)
                run.metrics({"validation": facts.get("validation", {})})
                tags = {"release": release, "sample": facts["sample"], FOLDER: f"runs:/{run.id}/{FOLDER}"}
                tags["validation_accuracy"] = facts.get("validation", {}).get(DEFAULT_METHOD, {}).get("accuracy")
                version = registry.add(model, content, log_model(model, folder, release), run, tags)
            notice(f"Registered the model of {release} as {model} version {version.version}")
    # No version number is kept, since another registry numbers the same model differently.
    write_json(receipt, {"content": content} | facts)
    return version


def registered_version(model: str, receipt: dict[str, Any]) -> registry.ModelVersion:
    if version := registry.find(model, receipt["content"]):
        return version
    raise InputError(f"The {model} model of {receipt['release']} is not in the registry. Run `dvc repro`.")


def record_figures(version: registry.ModelVersion, figures: dict[str, Any]) -> None:
    """What `atomsense models` lists."""
    registry.tag(version, {key: figures[key] for key in ("accuracy", "calibration_error")})
