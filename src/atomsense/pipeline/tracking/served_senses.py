"""The word-sense model as a pyfunc. MLflow stores this file as source, so nothing is pickled."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from atomsense.senses.model import SenseModel


class ServedSenses(PythonModel):
    def load_context(self, context: Any) -> None:
        self.model = SenseModel(Path(context.artifacts["model"]))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        if "start" not in model_input:
            return self.model.annotate(model_input, params["groups"], params["sources"], params["types"])
        return self.model.disambiguate(model_input, params["method"]).iloc[:, model_input.shape[1] :]


set_model(ServedSenses())
