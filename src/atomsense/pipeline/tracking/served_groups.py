"""The semantic-group model as a pyfunc. MLflow stores this file as source, so nothing is pickled."""

from pathlib import Path
from typing import Any

import polars as pl
from mlflow.models import set_model

from atomsense.groups.model import GroupModel
from atomsense.pipeline.tracking.batching import Batcher
from atomsense.pipeline.tracking.serving import Served


class ServedGroups(Served):
    def load_context(self, context: Any) -> None:
        model = GroupModel(Path(context.artifacts["model"]))
        self.batcher = Batcher(lambda terms, **params: model.predict(terms, **params)[:, terms.width :])

    def answer(self, rows: pl.DataFrame, params: dict[str, Any]) -> Any:
        return self.batcher.answer(rows, params)


set_model(ServedGroups())
