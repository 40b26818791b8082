"""A model folder as an MLflow pyfunc, with its signature and the code that runs it."""

from importlib.metadata import version
from pathlib import Path

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from atomsense.formats.headers import FIELDS
from atomsense.groups.methods import DEFAULT_METHOD, MIN_CONFIDENCE
from atomsense.runtime.kinds import GROUPS_MODEL, SENSES_MODEL
from atomsense.senses.methods import DEFAULT_METHOD as DEFAULT_SENSE_METHOD

PACKAGE = Path(__file__).parents[2]
SERVING_NEEDS = (
    "mlflow torch transformers safetensors numpy scipy polars pandas pyarrow "
    "faiss-cpu numba rich filelock platformdirs beautifulsoup4"
)
GROUP_SIGNATURE = ModelSignature(
    # A typed column would be rejected when it is wholly empty, or holds codes that pandas took for numbers.
    Schema([ColSpec("string", "name"), *(ColSpec(AnyType(), field, required=False) for field in FIELDS[1:])]),
    Schema(
        [
            ColSpec("string", "predicted_group"),
            ColSpec("double", "confidence"),
            ColSpec("string", "predicted_type"),
            ColSpec("double", "type_confidence"),
            ColSpec("boolean", "needs_review"),
            ColSpec("string", "evidence"),
        ]
    ),
    ParamSchema(
        [ParamSpec("method", "string", DEFAULT_METHOD.value), ParamSpec("min_confidence", "double", MIN_CONFIDENCE)]
    ),
)
# Rows with a span are disambiguated, and texts without one are annotated.
SENSE_SIGNATURE = ModelSignature(
    Schema(
        [
            ColSpec("string", "text"),
            *(ColSpec(AnyType(), name, required=False) for name in ("start", "end", "candidates", "id")),
        ]
    ),
    Schema(
        [
            ColSpec("string", "concept"),
            ColSpec("double", "confidence"),
            *(ColSpec("string", name, required=False) for name in ("evidence", "document", "text", "name", "group")),
            *(ColSpec("long", name, required=False) for name in ("start", "end")),
        ]
    ),
    ParamSchema(
        [
            ParamSpec("method", "string", DEFAULT_SENSE_METHOD.value),
            *(ParamSpec(name, "string", "") for name in ("groups", "sources", "types")),
        ]
    ),
)
FLAVOURS = {GROUPS_MODEL: ("served_groups.py", GROUP_SIGNATURE), SENSES_MODEL: ("served_senses.py", SENSE_SIGNATURE)}


def log_model(model: str, folder: Path, name: str) -> str:
    """Log a folder called `model` to the current run, and return its URI."""
    source, signature = FLAVOURS[model]
    logged = mlflow.pyfunc.log_model(
        name=name,
        python_model=str(PACKAGE / "pipeline/tracking" / source),
        artifacts={"model": str(folder)},
        code_paths=[str(PACKAGE)],
        signature=signature,
        pip_requirements=[f"{need}=={version(need).partition('+')[0]}" for need in SERVING_NEEDS.split()],
    )
    return str(logged.model_uri)
