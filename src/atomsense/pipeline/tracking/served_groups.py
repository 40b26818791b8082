"""The semantic-group model as a pyfunc. MLflow stores this file as source, so nothing is pickled."""

from pathlib import Path
from typing import Any

from mlflow.models import set_model

from atomsense.groups.model import GroupModel
from atomsense.pipeline.tracking.answering import GroupRequests
from atomsense.pipeline.tracking.serving import Served


class ServedGroups(Served):
    def load_context(self, context: Any) -> None:
        self.answer = GroupRequests(GroupModel(Path(context.artifacts["model"]))).answer


set_model(ServedGroups())
