"""Write down what each stage's result rests on besides other stages: its settings, the files they name, its code.

dvc.yaml cannot list these itself. A setting may be left to its default, and the code may lie outside the project.
"""

import os
import re
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from atomsense.params import NO_RELEASE
from atomsense.pipeline.stages import STAGES
from atomsense.pipeline.stages.licensed import keep_out_of_git, link_ignored
from atomsense.pipeline.stages.project import OPEN, Project, anchored, leave_empty
from atomsense.runtime.storage import digest, file_digest, write_json

PLAN = Path("data/plan")
PACKAGE = Path(__file__).parents[2]
IMPORT = re.compile(r"^ *from atomsense([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
TYPE_CHECKING_BLOCK = re.compile(r"^if TYPE_CHECKING:.*\n(?: .*\n|\n)*", re.MULTILINE)
DATA_FILES = ("*.tsv", "*.txt", "*.toml", "templates/**/*.html")
HASHED_UP_TO = 200_000_000  # bytes; more than this, such as PubMed, is known by its names and sizes


def plan(project: Project) -> None:
    _require_registry()
    params = project.params
    values = project.params.model_dump(mode="json")
    senses = params.senses
    sense_files = [senses.corpus, senses.annotations, senses.msh_wsd, senses.nlm_wsd]
    sources = [entry.source for entry in params.releases.values() if entry.source.parent != OPEN]
    added = [path for entry in params.releases.values() for path in (*entry.add, entry.model)]
    keep_out_of_git(filter(None, [*sources, *added, *sense_files, params.encoders.words]))
    link_ignored(sources)
    files: dict[str, list[Any]] = {
        "encoders": [params.encoders.words, params.encoders.transformer],
        "fit-senses": [*sense_files, senses.cues],
    }
    for name, stage in STAGES.items():
        record: dict[str, Any] = {key: reduce(getitem, key.split("."), values) for key in stage.settings.split()}
        record["code"] = code_digest(f"pipeline.stages.{stage.module}")
        if name not in ("opendata", "ingest"):
            write_json(PLAN / f"{name}.json", record | {"files": _contents(files.get(name, []))})
            continue
        for release, entry in params.releases.items():
            contents = _contents([*entry.add, entry.model] if name == "ingest" else [])
            own = {"source": str(entry.source), "model": entry.model, "added": contents}
            write_json(PLAN / name / f"{release}.json", record | own)
    leave_empty(project.embeddings(NO_RELEASE), project.model(NO_RELEASE))


def _require_registry() -> None:
    """One that the user names, and that will not do, must not be found out after the training."""
    if {"MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"} & os.environ.keys():
        from atomsense.pipeline.tracking.store import connect

        connect()


def code_digest(*modules: str) -> str:
    """Of some modules of the package, all that they import from it, and the tables and templates beside those."""
    reached: set[Path] = set()
    waiting = {file for module in modules for file in _files_of(module)}
    while waiting:
        reached |= waiting
        waiting = {file for source in waiting for file in _imported(source)} - reached
    folders = {source.parent for source in reached}
    beside = (file for folder in folders for pattern in DATA_FILES for file in folder.glob(pattern))
    return digest({file.relative_to(PACKAGE).as_posix(): _hash(file) for file in {*reached, *beside}})


@cache
def _imported(source: Path) -> list[Path]:
    if source == PACKAGE / "__init__.py":  # it only offers the API, which leads to everything
        return []
    imports = IMPORT.findall(TYPE_CHECKING_BLOCK.sub("", source.read_text("utf-8")))
    modules = (f"{module}.{name}" for module, names in imports for name in ["", *re.findall(r"\w+", names)])
    return [file for module in modules for file in _files_of(module)]


def _files_of(module: str) -> list[Path]:
    path = PACKAGE.joinpath(*module.split("."))
    return [file for file in (Path(f"{path}.py"), path / "__init__.py") if file.is_file()]


_hash = cache(file_digest)


def _contents(names: list[Any]) -> list[str]:
    """Of those names that are files or folders."""
    found = []
    for path in (Path(anchored(str(name))).expanduser() for name in names if name):
        files = [file for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
        sizes = [(file.name, file.stat().st_size) for file in files]
        small = sum(size for _, size in sizes) <= HASHED_UP_TO
        found.append(digest(sizes, [file_digest(file) for file in files if small]))
    return found
