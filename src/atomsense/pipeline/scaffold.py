"""Lay out a new DVC project, from the same files that the checkout uses."""

import re
import subprocess
from importlib.resources import files
from pathlib import Path

from atomsense.errors import InputError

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
        raise InputError(f"{folder}: already has {taken[0]}. Choose a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    for name, template in TEMPLATES.items():
        text = (files("atomsense.pipeline") / "template" / template).read_text("utf-8")
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(_without_sources(text), "utf-8")
    # `dvc init` would write little more than this, and would run before analytics are switched off.
    (folder / ".dvc/.gitignore").write_text("/config.local\n/tmp\n/cache\n", "ascii")


def _without_sources(pipeline: str) -> str:
    """Outside the checkout, stages cannot depend on the package's source files."""
    return re.sub(r" *deps:\n(?! *-)", "", re.sub(r" *- src/.*\n", "", pipeline))
