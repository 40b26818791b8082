"""Arrays that are mapped from disk, so that opening one costs neither time nor memory, however large it is."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


def map_array(path: Path) -> NDArray[Any]:
    """As a plain array, since indexing numpy's `memmap` is several times slower."""
    return np.asarray(np.load(path, mmap_mode="r"))


@dataclass(frozen=True)
class Arrays:
    """The base of a dataclass whose fields are arrays, each stored in a file of its name."""

    def __post_init__(self) -> None:
        for part in fields(self):
            getattr(self, part.name).setflags(write=False)  # like mapped ones, so that the loops are compiled once

    @classmethod
    def open(cls, folder: Path, prefix: str = "") -> Self:
        return cls(*(map_array(folder / f"{prefix}{part.name}.npy") for part in fields(cls)))

    def save(self, folder: Path, prefix: str = "") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for part in fields(self):
            np.save(folder / f"{prefix}{part.name}.npy", getattr(self, part.name))
