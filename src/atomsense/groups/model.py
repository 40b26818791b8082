"""The whole predictor, as one folder: tables, network, encoders and calibration."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import polars as pl

from atomsense.embeddings.encoders import Encoders
from atomsense.errors import InputError
from atomsense.formats.terms import find_fields
from atomsense.groups.calibration import Calibration
from atomsense.groups.classifier import Classifier
from atomsense.groups.methods import DEFAULT_METHOD, MIN_CONFIDENCE, Method
from atomsense.groups.opinions import Panel
from atomsense.groups.terms import tidy
from atomsense.groups.waterfall import Waterfall
from atomsense.storage import copy, read_manifest, stored

if TYPE_CHECKING:
    import pandas as pd

KIND = "semantic-group model"
ROWS_AT_ONCE = 50_000


def assemble(parts: dict[str, Path], facts: dict[str, Any], out: Path) -> None:
    with stored(out, KIND, **facts) as (folder, _):
        for name, part in parts.items():
            copy(part, folder / name)


class GroupModel:
    """Predicts semantic groups. With `embeddings`, strings that are stored there are not encoded again."""

    def __init__(self, folder: Path, embeddings: Path | None = None) -> None:
        self.manifest = read_manifest(folder, KIND)
        waterfall = Waterfall(folder / "waterfall")
        self.panel = Panel(waterfall, Classifier(folder / "network"), Encoders.open(folder, embeddings))
        self.calibration = Calibration.open(folder / "calibration", waterfall.order)

    @overload
    def predict(self, terms: pl.DataFrame, method: str = ..., min_confidence: float = ...) -> pl.DataFrame: ...
    @overload
    def predict(self, terms: Iterable[Any], method: str = ..., min_confidence: float = ...) -> "pd.DataFrame": ...
    def predict(self, terms: Any, method: str = DEFAULT_METHOD, min_confidence: float = MIN_CONFIDENCE) -> Any:
        """Add `predicted_group`, `confidence`, `needs_review` and `evidence` to terms.

        `terms` is a list of names or of dicts, or a data frame with `name` and optionally `source`,
        `source_concept` and `hierarchy`. A polars frame gives a polars frame, and all else a pandas one.
        """
        if method not in list(Method):
            raise InputError(f"There is no method {method!r}. Choose from {', '.join(Method)}.")
        if isinstance(terms, pl.DataFrame):
            fields = terms.select(**{field: pl.nth(index) for field, index in _fields(terms.columns).items()})
            answers = self._answers(fields, Method(method), min_confidence)
            return terms.rename(_out_of_the_way(terms.columns, answers.columns)).hstack(answers)

        import pandas as pd

        if not isinstance(terms, pd.DataFrame):
            rows = [terms] if isinstance(terms, str | dict) else list(terms)
            terms = pd.DataFrame([row if isinstance(row, dict) else {"name": row} for row in rows] or {"name": []})
        columns = {field: terms.iloc[:, index].convert_dtypes() for field, index in _fields(terms.columns).items()}
        fields = pl.from_pandas(pd.DataFrame(columns).astype("string"))
        added = self._answers(fields, Method(method), min_confidence).to_pandas().set_axis(terms.index)
        return pd.concat([terms.rename(columns=_out_of_the_way(terms.columns, added.columns)), added], axis=1)

    def rules(self) -> pl.DataFrame:
        """The rules that step 5 of the waterfall mined."""
        return self.panel.waterfall.rules()

    def _answers(self, terms: pl.DataFrame, method: Method, min_confidence: float) -> pl.DataFrame:
        terms = tidy(terms).with_row_index("place")
        named = terms.drop_nulls("name")
        chunks = list(named.iter_slices(ROWS_AT_ONCE)) or [named]
        decided = pl.concat(self.calibration.decide(self.panel.opinions(chunk), method) for chunk in chunks)
        # Rounded down, so that no answer claims certainty.
        confidence = (pl.col("confidence") * 10_000).floor() / 10_000
        answers = terms.join(decided.with_columns(named["place"]), on="place", how="left", maintain_order="left")
        return answers.select(
            "predicted_group",
            confidence.round(4),
            needs_review=(confidence.round(4) < min_confidence).fill_null(True),
            evidence=pl.col("evidence").fill_null("the name is empty"),
        )


def _fields(columns: Iterable[Any]) -> dict[str, int]:
    return find_fields([str(column) for column in columns], "The terms")


def _out_of_the_way(columns: Iterable[Any], ours: Iterable[str]) -> dict[str, str]:
    """New names for the user's columns that bear one of ours."""
    taken, renamed = set(columns), {}
    for name in taken.intersection(ours):
        renamed[name] = f"{name}_input"
        while renamed[name] in taken:
            renamed[name] += "_input"
    return renamed
