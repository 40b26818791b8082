"""Registries as atomsense 0.1.0, 0.2.0 and 0.3.0 wrote them, in a project that lay elsewhere.

Each has a champion of both models, trained on the first invented release. To keep the archives small, the first two
lack the models' copies of the code, and the sense model's folder is the one of the same version under tests/stored.
"""

import shutil
import tarfile
from pathlib import Path

HERE = Path(__file__).parent
FORMATS = ("format1", "format2", "format3")


def unpack(sample, root):
    """In place of any registry that the project has."""
    shutil.rmtree(root / "mlruns", ignore_errors=True)
    with tarfile.open(HERE / f"{sample}.tar.xz") as archive:
        archive.extractall(root)
    (senses,) = root.glob("mlruns/word-senses-training/models/*")
    shutil.copytree(HERE.parent / "stored" / sample / "senses", senses / "artifacts/artifacts/model")
