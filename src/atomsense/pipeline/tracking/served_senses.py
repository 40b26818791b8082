"""The word-sense model as a pyfunc. MLflow stores this file as source, so nothing is pickled."""

from pathlib import Path
from typing import Any

from mlflow.models import set_model

from atomsense.pipeline.tracking.answering import SenseRequests
from atomsense.pipeline.tracking.serving import Served
from atomsense.senses.model import SenseModel


class ServedSenses(Served):
    def load_context(self, context: Any) -> None:
        self.answer = SenseRequests(SenseModel(Path(context.artifacts["model"]))).answer


set_model(ServedSenses())
