"""A model folder as an MLflow pyfunc, with its signature and the code that runs it."""

import shutil
from importlib.metadata import version
from pathlib import Path

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema, TensorSpec

from atomsense.assertions import FLAGS
from atomsense.encoders.transformer import needs_torch
from atomsense.groups.methods import DEFAULT_METHOD, MIN_CONFIDENCE
from atomsense.runtime.kinds import GROUPS_MODEL, SENSES_MODEL
from atomsense.runtime.staging import scratch_beside
from atomsense.runtime.storage import link_or_copy
from atomsense.senses.methods import DEFAULT_METHOD as DEFAULT_SENSE_METHOD

PACKAGE = Path(__file__).parents[2]
SERVING_NEEDS = (
    "filelock loky mlflow numba numpy pandas platformdirs polars pyarrow rapidfuzz rich safetensors scipy "
    "threadpoolctl tokenizers"
)


def _columns(required: bool = True, **types: str) -> list[ColSpec | TensorSpec]:
    return [ColSpec(kind, name, required=required) for kind, names in types.items() for name in names.split()]


# The signatures declare no inputs. MLflow would drop a column such as `SAB` in silence, and check each cell in Python.
GROUP_SIGNATURE = ModelSignature(
    outputs=Schema(
        _columns(
            string="predicted_group predicted_type evidence",
            double="confidence type_confidence",
            boolean="needs_review",
        )
    ),
    params=ParamSchema(
        [ParamSpec("method", "string", DEFAULT_METHOD.value), ParamSpec("min_confidence", "double", MIN_CONFIDENCE)]
    ),
)
SENSE_SIGNATURE = ModelSignature(
    outputs=Schema(
        _columns(string="concept", double="confidence", boolean=" ".join(FLAGS))
        + _columns(required=False, string="evidence document text name group code", long="start end")
    ),
    params=ParamSchema(
        [
            ParamSpec("method", "string", DEFAULT_SENSE_METHOD.value),
            *(ParamSpec(name, "string", "") for name in ("groups", "sources", "types")),
            ParamSpec("nested", "boolean", False),
        ]
    ),
)
FLAVOURS = {GROUPS_MODEL: ("served_groups", GROUP_SIGNATURE), SENSES_MODEL: ("served_senses", SENSE_SIGNATURE)}


def requirements(folder: Path) -> list[str]:
    """What a model needs to answer, in the versions that are installed."""
    needs = SERVING_NEEDS.split()
    if (folder / "encoder").exists() and needs_torch(folder / "encoder"):
        needs += ["torch", "transformers"]
    # PyPI has no builds such as 2.13.0+cpu, and any of them meets the plain version.
    return [f"{need}=={version(need).partition('+')[0]}" for need in needs]


def log_model(model: str, folder: Path, name: str) -> str:
    """Log a model's folder to the current run, and return its URI."""
    source, signature = FLAVOURS[model]
    with scratch_beside(Path("models", model).resolve()) as scratch:
        renamed = shutil.copytree(folder, scratch / "model", copy_function=link_or_copy)  # MLflow keeps the name
        logged = mlflow.pyfunc.log_model(
            name=name,
            python_model=str(PACKAGE / f"pipeline/tracking/{source}.py"),
            artifacts={"model": str(renamed)},
            code_paths=[str(PACKAGE)],
            signature=signature,
            pip_requirements=requirements(folder),
        )
    return str(logged.model_uri)
