"""Lay out a new DVC project, from the same files that the checkout uses."""

import subprocess
from importlib.resources import files
from pathlib import Path

from atomsense.errors import InputError
from atomsense.runtime.progress import notice
from atomsense.runtime.staging import staged
from atomsense.runtime.storage import digest

# The templates have other names, or DVC and git would take them for their own.
TEMPLATES = {
    "dvc.yaml": "pipeline.yaml",
    "params.yaml": "params.yaml",
    ".gitignore": "gitignore",
    ".dvcignore": "dvcignore",
    ".dvc/config": "dvc_config",
}


def create_project(folder: Path) -> None:
    if taken := [name for name in TEMPLATES if (folder / name).exists()]:
        raise InputError(f"{folder}: already has {taken[0]}. Choose a new folder, or add --upgrade.")
    (folder / ".dvc").mkdir(parents=True, exist_ok=True)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    for name in TEMPLATES:
        _write(folder / name, _template(name))
    # `dvc init` would write little more than this, and would run before analytics are switched off.
    _write(folder / ".dvc/.gitignore", "/config.local\n/tmp\n/cache\n")


def upgrade_project(folder: Path) -> None:
    """Give a project this version's stages, and keep its own beside them. Its settings, data and registry stay."""
    pipeline, ignored = folder / "dvc.yaml", folder / ".gitignore"
    if not pipeline.is_file():
        raise InputError(f"{folder}: has no dvc.yaml, so it is no project to upgrade.")
    if (old := pipeline.read_text("utf-8")) != _template("dvc.yaml"):
        _write(kept := folder / f"dvc-{digest(old)[:8]}.yaml.old", old)
        _write(pipeline, _template("dvc.yaml"))
        notice(f"The earlier stages are in {kept}.")
    own = ignored.read_text("utf-8") if ignored.exists() else ""
    if "*" not in own.splitlines():
        _write(ignored, f"{_template('.gitignore')}\n{own}")  # later lines win, so the project's own come last


def _template(name: str) -> str:
    return (files("atomsense.pipeline") / "template" / TEMPLATES[name]).read_text("utf-8")


def _write(path: Path, text: str) -> None:
    with staged(path) as draft:
        draft.write_text(text, "utf-8")
