"""The command line. Each command parses, calls and prints, and imports what it needs only when it runs."""

import atexit
import gc
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from atomsense import __version__
from atomsense.cli import groups, registry, releases, senses
from atomsense.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Edit terms": (groups.predict, groups.suggest, groups.audit, groups.rules),
    "Read text": (senses.annotate, senses.disambiguate),
    "Build a model": (releases.init, releases.ingest, releases.validate, releases.train),
    "Manage the registry": (registry.promote, registry.rollback, registry.models),
}
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


@app.callback(invoke_without_command=True)
def _options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Semantic groups for new UMLS atoms, and senses for ambiguous words."""
    if version:
        print(f"atomsense {__version__}")
        raise typer.Exit


@app.command(hidden=True)
def stage(name: str, release: Annotated[str | None, typer.Argument()] = None) -> None:
    """Run one stage of dvc.yaml."""
    from atomsense.pipeline import stages

    stages.run(name, *filter(None, [release]))


def main() -> None:
    # Looking for cycles among the libraries' objects, as they load and at the end, takes a fifth of a first answer.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # Unwinding removes the temporary copies of the user's text.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
    except UnicodeEncodeError as error:
        sys.exit(f"Error: {error.object[:80]!a} is not valid text in this terminal's encoding.")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
