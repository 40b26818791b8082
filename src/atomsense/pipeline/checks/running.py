"""Run suites, and say what failed."""

import tempfile
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import great_expectations as gx
import polars as pl
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from atomsense.errors import InputError
from atomsense.pipeline.checks.data_docs import publish, site_config
from atomsense.pipeline.checks.suites import Suite
from atomsense.runtime.progress import notice

SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Finding:
    suite: str
    expectation: str
    description: str
    passed: bool
    hard: bool
    observed: str
    rows: list[dict[str, Any]]

    def __str__(self) -> str:
        rows = ("\n    " + ", ".join(f"{key}={value!r:.100}" for key, value in row.items()) for row in self.rows)
        return f"{self.suite}: {self.description} ({self.expectation}); found {self.observed}{''.join(rows)}"


def run_suites(suites: list[Suite], data_docs: Path | None = None) -> list[Finding]:
    with tempfile.TemporaryDirectory() as site:
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            data_docs_sites={"site": site_config(site)},
            progress_bars=ProgressBarsConfig(globally=False),
            analytics_enabled=False,
        )
        context = gx.get_context(config, mode="ephemeral")
        tables = context.data_sources.add_pandas("tables")
        findings = []
        for suite in suites:
            validation = gx.ValidationDefinition(
                name=suite.name,
                data=tables.add_dataframe_asset(suite.name).add_batch_definition_whole_dataframe("all"),
                suite=context.suites.add(gx.ExpectationSuite(suite.name, list(map(copy, suite.expectations)))),
            )
            # Data Docs paste unexpected values into their pages unescaped.
            as_text = suite.table.with_columns(pl.col(pl.String).str.replace_many({"&": "&amp;", "<": "&lt;"}))
            results = context.validation_definitions.add(validation).run(
                batch_parameters={"dataframe": as_text.to_pandas()},
                result_format={"result_format": "SUMMARY", "partial_unexpected_count": SAMPLE_ROWS},
            )
            findings += sorted((_finding(suite, result) for result in results.results), key=str)
        if data_docs:
            context.build_data_docs()
            publish(Path(site), data_docs)
    return findings


def enforce(findings: list[Finding], place: object) -> None:
    """Report warnings, and raise if a hard expectation failed."""
    unmet = [finding for finding in findings if not finding.passed]
    for finding in unmet:
        if not finding.hard:
            notice(f"{place}: warning, not met in {finding}")
    if failures := [f"\n  {finding}" for finding in unmet if finding.hard]:
        raise InputError(f"{place}: these expectations failed.{''.join(failures)}")
    notice(f"{place}: {len(findings) - len(unmet)} of {len(findings)} expectations met, no hard failure")


def _finding(suite: Suite, outcome: Any) -> Finding:
    config, result = outcome.expectation_config, outcome.result
    if "unexpected_count" in result:
        observed = f"{result['unexpected_count']:,} of {result['element_count']:,} rows against it"
    elif "observed_value" in result:
        value = result["observed_value"]
        observed = f"{value:.3g}" if isinstance(value, float) else str(value)
    else:
        observed = f"an error in the check: {outcome.exception_info}"
    rows = [] if outcome.success else suite.table[result.get("partial_unexpected_index_list") or []].to_dicts()
    hard = config.severity.value == "critical"
    return Finding(suite.name, config.type, config.description, bool(outcome.success), hard, observed, rows)
