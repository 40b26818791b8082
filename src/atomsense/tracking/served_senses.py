"""The word-sense model as a pyfunc. MLflow stores this file as source, so nothing is pickled."""

from pathlib import Path
from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from atomsense.senses.model import SenseModel


class ServedSenses(PythonModel):
    def load_context(self, context: Any) -> None:
        self.model = SenseModel(Path(context.artifacts["model"]))

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]  # MLflow reads hints as a schema
        if "start" not in model_input:
            return self.model.annotate(model_input, params["groups"], params["sources"], params["types"])
        return self.model.disambiguate(model_input, params["method"]).iloc[:, model_input.shape[1] :]


set_model(ServedSenses())
