"""One short function for each stage of dvc.yaml. They run in the project's root."""

from importlib import import_module
from pathlib import Path

from atomsense.errors import InputError

# Importing a module only for its own stages saves each of the others seconds of start-up.
MODULES = {
    "data": ("start", "opendata", "ingest"),
    "checks": ("validate",),
    "embeddings": ("endpoints", "words", "encoder", "embed", "earliest-embeddings"),
    "training": ("tune", "waterfall", "network", "calibrate", "fuse"),
    "suggestions": ("scorer", "evaluate-suggest"),
    "studies": ("study",),
    "senses": ("concepts", "benchmarks", "learn-senses", "register-senses", "evaluate-senses"),
    "release_report": ("release-report",),
    "results": ("register", "evaluate", "report"),
}


def run(stage: str, *release: str) -> None:
    from atomsense.pipeline.stages.project import Project

    module = next((module for module, stages in MODULES.items() if stage in stages), None)
    if module is None:
        raise InputError(f"There is no stage {stage!r}.")
    function = getattr(import_module(f"{__name__}.{module}"), stage.replace("-", "_"))
    function(Project(Path("params.yaml")), *release)
