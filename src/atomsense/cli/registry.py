"""Commands that read and move the registry's aliases."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from atomsense.cli.options import Format, ParamsFile, settings
from atomsense.errors import InputError
from atomsense.runtime.kinds import MODEL_KINDS

if TYPE_CHECKING:
    from atomsense.pipeline.promotion.verdict import Verdict

Name = Annotated[Literal["semantic-groups", "word-senses"], Argument(help="The registered model.")]
LISTED_TAGS = (
    *("release", "sample", "accuracy", "calibration_error", "next_release_accuracy"),
    *("verdict", "dvc_experiment", "test_set"),
)


def promote(
    name: Name = "semantic-groups",
    version: Annotated[int | None, Option(help="The version to promote.", show_default="@challenger")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Run the gates, and change nothing.")] = False,
    force: Annotated[bool, Option("--force", help="Promote although a gate fails. Needs --reason.")] = False,
    reason: Annotated[str | None, Option(help="Why the gates are overruled. It is recorded.")] = None,
    params: ParamsFile = None,
) -> None:
    """Make a version the champion, if it passes the gates. A refusal exits with status 1."""
    if force != bool(reason and reason.strip()):
        raise InputError("--force and --reason go together.")
    from atomsense.pipeline.promotion import champion
    from atomsense.pipeline.report.standing import follow

    verdict, candidate, rival = champion.assess(name, version, settings(params).gates)
    _show(verdict)
    accepted = verdict.passed if dry_run else champion.promote(verdict, candidate, rival, reason)
    if not dry_run:
        follow(name, (candidate.number, verdict))
    if not accepted:
        failed = ", ".join(gate.name for gate in verdict.refusals)
        print(f"{'Would be refused' if dry_run else 'Refused'}: {name} {candidate} fails on {failed}.")
        print("\n".join(verdict.advice))
        raise Exit(1)
    forced = "" if verdict.passed else f", forced because: {reason}"
    print(f"{name} {candidate} {'would become' if dry_run else 'is now'} @champion{forced}.")


def rollback(name: Name = "semantic-groups") -> None:
    """Restore the previous champion, if its stored files are whole and it still answers."""
    from atomsense.pipeline.promotion import champion
    from atomsense.pipeline.report.standing import follow

    restored, replaced = champion.rollback(name)
    follow(name)
    instead = f", in place of {replaced}" if replaced else ""
    print(f"{name} {restored} is @champion again{instead}.")


def models(
    name: Annotated[Literal["semantic-groups", "word-senses"] | None, Argument(help="Only this model.")] = None,
    format: Format = None,
) -> None:
    """List the registered versions with their aliases, releases and figures."""
    import polars as pl

    from atomsense.formats.results import check_destination, write_results
    from atomsense.pipeline.tracking import registry

    format = check_destination(None, format)
    rows = []
    for model in [name] if name else MODEL_KINDS:
        aliases = registry.aliases(model)
        for version in registry.versions(model):
            held = " ".join(alias for alias, number in sorted(aliases.items()) if number == str(version.version))
            rows.append([model, str(version.version), held, *map(version.tags.get, LISTED_TAGS)])
    table = pl.DataFrame(rows, dict.fromkeys(("model", "version", "aliases", *LISTED_TAGS), pl.String), orient="row")
    write_results([table], None, format)


def _show(verdict: "Verdict") -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from atomsense.pipeline.promotion.verdict import FAILED, NOT_MEASURED, PASSED

    results = {PASSED: ("pass", "green"), FAILED: ("FAIL", "bold red"), NOT_MEASURED: (NOT_MEASURED, "yellow")}
    table = Table("gate", "result", "figure", "needed", box=None, pad_edge=False)
    console = Console()
    for gate in verdict.gates:
        table.add_row(gate.name, Text(*results[gate.status]), Text(gate.figure), Text(gate.needed))
    console.width = console.width if console.is_terminal else 200
    console.print(table)
    print(verdict.compared)
    for changes in verdict.changes:
        print(changes)
        for row in changes.examples:
            before, now = (changes.names.get(row[side], row[side] or "none") for side in ("before", "answer"))
            print(f"  {row['shown']!r:.140}: {before} becomes {now}, which is {'right' if row['right'] else 'wrong'}")
