"""Great Expectations' expectations, each with its limit in words and what it means to miss it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import great_expectations.expectations as gxe
import polars as pl
from great_expectations.expectations import Expectation

from atomsense.pipeline.checks.findings import BLOCKING, FAILED, WARNING
from atomsense.release.semantic_types import GROUPS


@dataclass(frozen=True)
class Suite:
    name: str
    table: pl.DataFrame
    expectations: Sequence[Expectation]


def present(column: str, description: str = "", mostly: float = 1) -> Expectation:
    description = description or f"Every row has its {column}"
    return gxe.ExpectColumnValuesToNotBeNull(column=column, mostly=mostly, **_said(description, _rows(mostly), FAILED))


def unique(column: str, description: str) -> Expectation:
    return gxe.ExpectColumnValuesToBeUnique(column=column, **_said(description, _rows(1), FAILED))


def holds(column: str, description: str, unmet: str = FAILED, mostly: float = 1) -> Expectation:
    """A boolean column is true."""
    said = _said(description, _rows(mostly), unmet)
    return gxe.ExpectColumnValuesToBeInSet(column=column, value_set=[True], mostly=mostly, **said)


def among(column: str, values: Sequence[str], description: str, unmet: str = FAILED) -> Expectation:
    return gxe.ExpectColumnValuesToBeInSet(column=column, value_set=list(values), **_said(description, _rows(1), unmet))


def known_group(column: str) -> Expectation:
    return among(column, GROUPS, f"Every {column} is one of the 15 groups")


def between(
    column: str, low: float, high: float | None, description: str, unmet: str = FAILED, mostly: float = 1
) -> Expectation:
    said = _said(description, _rows(mostly), unmet)
    return gxe.ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high, mostly=mostly, **said)


def enough_rows(fewest: int, description: str) -> Expectation:
    return gxe.ExpectTableRowCountToBeBetween(min_value=fewest, **_said(description, f"at least {fewest:,}", WARNING))


def share_at_most(column: str, most: float, description: str) -> Expectation:
    """A larger share blocks promotion."""
    said = _said(description, f"at most {100 * most:g}%", BLOCKING, shown_as=".2%")
    return gxe.ExpectColumnMaxToBeBetween(column=column, max_value=most, **said)


def no_drift(column: str, reference: pl.Series, most: float, of: str = "the previous release") -> Expectation:
    # One atom more in each group keeps the divergence finite when a group is new.
    counts = pl.concat([reference.drop_nulls(), pl.Series(GROUPS)]).to_frame("group")["group"].value_counts()
    values, atoms = counts.sort("group")
    return gxe.ExpectColumnKLDivergenceToBeLessThan(
        column=column,
        partition_object={"values": values.to_list(), "weights": (atoms / atoms.sum()).to_list()},
        threshold=most,
        **_said(f"The mix of {column} has not drifted from {of}", f"a divergence under {most:g}", WARNING, ".3g"),
    )


def _rows(mostly: float) -> str:
    return "no row" if mostly == 1 else f"at most {100 * (1 - mostly):.3g}% of rows"


def _said(description: str, limit: str, unmet: str, shown_as: str = ",") -> dict[str, Any]:
    meta = {"limit": limit, "blocking": unmet == BLOCKING, "shown_as": shown_as}
    return {"description": description, "severity": "critical" if unmet == FAILED else "warning", "meta": meta}
