"""A model folder as an MLflow pyfunc, with its signature and the code that runs it."""

from importlib.metadata import version
from pathlib import Path

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from atomsense.formats.terms import FIELDS
from atomsense.groups.methods import DEFAULT_METHOD, MIN_CONFIDENCE

PACKAGE = Path(__file__).parents[1]
SERVING_NEEDS = (
    "mlflow torch transformers safetensors gensim numpy scipy polars pandas pyarrow "
    "rich filelock platformdirs beautifulsoup4"
)
GROUP_SIGNATURE = ModelSignature(
    Schema([ColSpec("string", field, required=field == "name") for field in FIELDS]),
    Schema(
        [
            ColSpec("string", "predicted_group"),
            ColSpec("double", "confidence"),
            ColSpec("boolean", "needs_review"),
            ColSpec("string", "evidence"),
        ]
    ),
    ParamSchema(
        [ParamSpec("method", "string", DEFAULT_METHOD.value), ParamSpec("min_confidence", "double", MIN_CONFIDENCE)]
    ),
)


def log_group_model(folder: Path, name: str) -> str:
    """Log a folder called `model` to the current run, and return its URI."""
    logged = mlflow.pyfunc.log_model(
        name=name,
        python_model=str(PACKAGE / "tracking/served_groups.py"),
        artifacts={"model": str(folder)},
        code_paths=[str(PACKAGE)],
        signature=GROUP_SIGNATURE,
        pip_requirements=[f"{need}=={version(need).partition('+')[0]}" for need in SERVING_NEEDS.split()],
    )
    return str(logged.model_uri)
