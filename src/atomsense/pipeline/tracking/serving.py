"""What both served models do with a request."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from mlflow.exceptions import MlflowException
from mlflow.pyfunc import PythonModel

from atomsense.errors import InputError


class Served(PythonModel):
    answer: Callable[[pl.DataFrame, dict[str, Any]], pd.DataFrame]

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        given = {name: value for name, value in params.items() if value is not None}
        try:
            return self.answer(_as_given(model_input), given)
        except InputError as error:  # the server hides the message of any other kind of error
            raise MlflowException.invalid_parameter_value(str(error)) from error
        except UnicodeEncodeError as error:
            raise MlflowException.invalid_parameter_value(f"{error.object[:80]!a} is not valid text.") from error


def _as_given(request: Any) -> pl.DataFrame:
    """A frame, a list of rows, or a dict of columns or of one row's values."""
    try:
        one_row = isinstance(request, dict) and any(isinstance(v, str) or np.shape(v) == () for v in request.values())
        frame = pd.DataFrame([request] if one_row else request)
        cells = frame.to_numpy(object).T.tolist()
        columns = zip(map(str, frame.columns), cells, strict=True)
        return pl.DataFrame([_column(name, list(map(_plain, values))) for name, values in columns])
    except (ValueError, TypeError, OverflowError, pl.exceptions.PolarsError) as error:
        raise InputError(f"The request is no table of rows: {error}") from error


def _column(name: str, values: list[Any]) -> pl.Series:
    """Anything but text stays as it was sent. Polars would make one type of it, and so hide a faulty row."""
    is_text = all(isinstance(value, str | None) for value in values)
    return pl.Series(name, values, pl.String if is_text else pl.Object)


def _plain(value: Any) -> Any:
    """Pandas writes NaN for a missing value, and makes floats of the whole numbers beside it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return None if value != value else int(value) if value.is_integer() and abs(value) < 2**53 else value
    return None if value is pd.NA else value
