"""The word-sense model as a pyfunc. MLflow stores this file as source, so nothing is pickled."""

from pathlib import Path
from threading import Lock
from typing import Any

import polars as pl
from mlflow.models import set_model

from atomsense.formats.headers import spelling
from atomsense.pipeline.tracking.serving import Served
from atomsense.senses.model import SenseModel


class ServedSenses(Served):
    def load_context(self, context: Any) -> None:
        self.model = SenseModel(Path(context.artifacts["model"]))
        self.turn = Lock()  # the server asks from many threads, which only slow each other down

    def answer(self, rows: pl.DataFrame, params: dict[str, Any]) -> Any:
        """Rows with a span are disambiguated, and texts without one are annotated."""
        with self.turn:
            if "start" in map(spelling, rows.columns):
                return self.model.disambiguate(rows, params["method"])[:, rows.width :]
            return self.model.annotate(rows, **{key: value for key, value in params.items() if key != "method"})


set_model(ServedSenses())
