"""The semantic-group model as a pyfunc. MLflow stores this file as source, so nothing is pickled."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from atomsense.groups.model import GroupModel


class ServedGroups(PythonModel):
    def load_context(self, context: Any) -> None:
        self.model = GroupModel(Path(context.artifacts["model"]))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        return self.model.predict(model_input, **(params or {})).iloc[:, model_input.shape[1] :]


set_model(ServedGroups())
