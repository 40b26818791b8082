"""Register a model once, and leave a receipt by which later stages find it."""

import tempfile
from pathlib import Path
from typing import Any

from atomsense import __version__
from atomsense.errors import InputError
from atomsense.kinds import MODEL_KINDS
from atomsense.progress import notice
from atomsense.storage import assemble, digest, write_json
from atomsense.tracking import registry
from atomsense.tracking.packaging import log_model
from atomsense.tracking.runs import tracked
from atomsense.tracking.store import lock


def register_model(
    model: str, parts: dict[str, Path], facts: dict[str, Any], params: dict[str, Any], receipt: Path
) -> registry.ModelVersion:
    content, release = digest(facts, __version__), facts["release"]
    with lock("registry"):
        version = registry.find(model, content)
        if version is None:
            with (
                tracked(f"{model}-training", f"model {release}", params) as run,
                tempfile.TemporaryDirectory(prefix=".partial-", dir="models") as scratch,
            ):
                assemble(MODEL_KINDS[model], parts, facts, Path(scratch, "model"))
                run.metrics({"validation": facts.get("validation", {})})
                uri = log_model(model, Path(scratch, "model"), release)
                version = registry.add(model, content, uri, run, {"release": release, "sample": facts["sample"]})
            notice(f"Registered the model of {release} as {model} version {version.version}")
    # No version number is kept, since another registry numbers the same model differently.
    write_json(receipt, {"content": content} | facts)
    return version


def registered_uri(model: str, receipt: dict[str, Any]) -> str:
    if version := registry.find(model, receipt["content"]):
        return f"models:/{model}/{version.version}"
    raise InputError(f"The {model} model of {receipt['release']} is not in the registry. Run `dvc repro`.")
