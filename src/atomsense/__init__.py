"""Semantic groups for new UMLS atoms, and senses for ambiguous words.

`load("semantic-groups")` gives a model that can `predict` and `suggest`, and `load("word-senses")` one that can
`annotate` and `disambiguate`.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from atomsense.errors import InputError
from atomsense.runtime import forks  # noqa: F401  it must notice a fork that comes before any model is loaded

if TYPE_CHECKING:
    from atomsense.api import annotate, audit, load, train

__version__ = "0.4.0"
__all__ = ["InputError", "annotate", "audit", "load", "train"]

# Users' data is licensed, so no library may call home. They read these when they are imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
# Idle threads of OpenMP and OpenBLAS spin by default, which makes training crawl once another job shares the cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def __getattr__(name: str) -> Any:
    """Import the heavy libraries only when a verb is used."""
    if name in __all__:
        return getattr(import_module("atomsense.api"), name)
    raise AttributeError(f"module 'atomsense' has no attribute {name!r}")
