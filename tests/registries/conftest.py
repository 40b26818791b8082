"""Registries as atomsense 0.1.0 and 0.2.0 wrote them, in a project that lay elsewhere.

Each has a champion of both models, trained on the first invented release. To keep the archives small, they lack the
models' copies of the code, and the sense model's folder is the one of the same version under tests/stored.
"""

import shutil
import tarfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(params=["format1", "format2"])
def old_project(request, tmp_path, monkeypatch):
    with tarfile.open(HERE / f"{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path)
    (senses,) = tmp_path.glob("mlruns/word-senses-training/models/*")
    shutil.copytree(HERE.parent / "stored" / request.param / "senses", senses / "artifacts/artifacts/model")
    (tmp_path / "dvc.yaml").touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path
