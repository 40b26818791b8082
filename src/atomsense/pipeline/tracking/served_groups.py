"""The semantic-group model as a pyfunc. MLflow stores this file as source, so nothing is pickled."""

from pathlib import Path
from typing import Any

import polars as pl
from mlflow.models import set_model

from atomsense.groups.model import GroupModel
from atomsense.pipeline.tracking.serving import Served


class ServedGroups(Served):
    def load_context(self, context: Any) -> None:
        self.model = GroupModel(Path(context.artifacts["model"]))

    def answer(self, rows: pl.DataFrame, params: dict[str, Any]) -> Any:
        return self.model.predict(rows, **params)[:, rows.width :]


set_model(ServedGroups())
