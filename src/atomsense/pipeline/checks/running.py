"""Run suites, and say what failed."""

from collections import defaultdict
from copy import copy
from pathlib import Path
from typing import Any

import great_expectations as gx
import great_expectations.expectations as gxe
import polars as pl
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from atomsense.errors import InputError
from atomsense.pipeline.checks.data_docs import write_page
from atomsense.pipeline.checks.expectations import Suite
from atomsense.pipeline.checks.findings import FAILED, PASSED, Finding, tally
from atomsense.runtime.progress import notice

SAMPLE_ROWS = 5


def run_suites(suites: list[Suite], data_docs: Path | None = None, title: str = "The release") -> list[Finding]:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    tables = gx.get_context(config, mode="ephemeral").data_sources.add_pandas("tables")
    findings = []
    for suite in suites:
        whole = tables.add_dataframe_asset(suite.name).add_batch_definition_whole_dataframe("all")
        results = whole.get_batch({"dataframe": _compact(suite).to_pandas()}).validate(
            gx.ExpectationSuite(suite.name, list(map(copy, suite.expectations))),
            result_format={"result_format": "SUMMARY", "partial_unexpected_count": SAMPLE_ROWS},
        )
        findings += sorted((_finding(suite, result) for result in results.results), key=str)
    if data_docs:
        write_page(title, findings, data_docs)
    return findings


def enforce(findings: list[Finding], place: object) -> None:
    """Report what was not met, and raise if a hard expectation failed."""
    for finding in findings:
        if finding.status not in (PASSED, FAILED):
            notice(f"{place}: {finding.status}, not met in {finding}")
    if failures := [f"\n  {finding}" for finding in findings if finding.status == FAILED]:
        raise InputError(f"{place}: these expectations failed.{''.join(failures)}")
    if findings:
        notice(f"{place}: {len(findings)} expectations, no hard failure: {tally(findings)}")


def _compact(suite: Suite) -> pl.DataFrame:
    """The table with no more of its text than the expectations need: on millions of strings they are slow."""
    asked = defaultdict(set)
    for expectation in suite.expectations:
        asked[getattr(expectation, "column", None)].add(type(expectation))

    def compact(name: str) -> pl.Expr:
        if suite.table[name].dtype != pl.String:
            return pl.col(name)
        if asked[name] <= {gxe.ExpectColumnValuesToNotBeNull}:
            return pl.col(name).str.len_bytes()
        if gxe.ExpectColumnValuesToBeUnique in asked[name]:
            return pl.col("row").min().over(name).alias(name)
        return pl.col(name).cast(pl.Enum(suite.table[name].drop_nulls().unique().sort()))

    return suite.table.with_row_index("row").select(compact(name) for name in suite.table.columns if name in asked)


def _finding(suite: Suite, outcome: Any) -> Finding:
    config, result = outcome.expectation_config, outcome.result
    if "unexpected_count" in result:
        against, rows = result["unexpected_count"], result["element_count"]
        observed = f"{against:,} of {rows:,} rows" + (f" ({against / rows:.1%})" if against else "") + " against it"
    elif result.get("observed_value") is not None:
        observed = format(result["observed_value"], config.meta["shown_as"])
    else:
        observed = f"an error in the check: {outcome.exception_info}"
    shown = [] if outcome.success else result.get("partial_unexpected_index_list") or []
    return Finding(
        suite=suite.name,
        expectation=config.type,
        description=config.description,
        passed=bool(outcome.success),
        hard=config.severity.value == "critical",
        observed=observed,
        rows=suite.table[shown].drop(pl.selectors.boolean()).to_dicts(),
        blocking=config.meta["blocking"],
        limit=config.meta["limit"],
    )
