"""One short function for each stage of dvc.yaml. They run in the project's root."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from atomsense.errors import InputError


@dataclass(frozen=True)
class Stage:
    module: str  # imported only when it runs, which saves the others seconds
    settings: str = ""  # the keys of params.yaml that it reads
    task: str | None = None  # the section of params.yaml that can switch it off


FITTED = "sample seed groups fused suggest network"
STAGES = {
    "plan": Stage("plan"),
    "opendata": Stage("opendata"),
    "ingest": Stage("ingestion", "filters seed"),
    "validate": Stage("validation", "releases quality"),
    "encoders": Stage("encoders", "encoders sample seed groups"),
    "embed": Stage("embedding", "sample seed groups senses.enabled names fused.transformer_up_to"),
    "tune": Stage("tuning", f"{FITTED} tuning", "groups"),
    "fit": Stage("groups", f"{FITTED} names waterfall calibration", "groups"),
    "studies": Stage("studies", "studies slices sample seed fused", "groups"),
    "fit-senses": Stage("senses", "senses seed", "senses"),
    "register": Stage("registration"),
    "evaluate": Stage("results", "slices quality.max_drift sample seed", "groups"),
    "evaluate-senses": Stage("senses", "senses", "senses"),
    "report": Stage("release_report", "releases slices studies gates groups senses.enabled"),
}


def run(name: str, *release: str) -> None:
    from atomsense.pipeline.stages.project import Project, leave_empty, outputs_of
    from atomsense.runtime.threads import one_blas_thread

    if name not in STAGES:
        raise InputError(f"There is no stage {name!r}. If dvc.yaml is an earlier one, run `atomsense init --upgrade .`")
    stage = STAGES[name]
    project = Project(Path("params.yaml"))
    if stage.task and not getattr(project.params, stage.task).enabled:
        return leave_empty(*outputs_of(name, *release))
    with one_blas_thread():
        getattr(import_module(f"{__name__}.{stage.module}"), name.replace("-", "_"))(project, *release)
