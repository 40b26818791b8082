"""Commands that use a semantic-group model."""

from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from atomsense.cli.inputs import file_or_stdin
from atomsense.cli.options import Format, Model, Out
from atomsense.errors import InputError
from atomsense.groups.methods import DEFAULT_METHOD, MIN_CONFIDENCE, Method
from atomsense.progress import counted


def predict(
    terms: Annotated[list[str] | None, Argument(help="Names to classify.")] = None,
    input: Annotated[Path | None, Option(help="A list, CSV, TSV, xlsx, JSON Lines, Parquet, MRCONSO or OBO.")] = None,
    column: Annotated[str | None, Option(help="The header of the names.", show_default="name, term or STR")] = None,
    method: Annotated[Method, Option(help="How to decide.")] = DEFAULT_METHOD,
    min_confidence: Annotated[float, Option(min=0, max=1, help="Mark rows below this for review.")] = MIN_CONFIDENCE,
    model: Model = None,
    out: Out = None,
    format: Format = None,
) -> None:
    """Predict the semantic group of new terms."""
    import polars as pl

    from atomsense.api import load_groups
    from atomsense.formats.results import check_destination, write_results
    from atomsense.formats.terms import read_terms

    if terms and input:
        raise InputError("Give terms or --input, but not both.")
    format = check_destination(out, format, [input])
    with ExitStack() as stack:
        if not terms:
            path = stack.enter_context(file_or_stdin(input, "Give terms as arguments, on stdin, or with --input."))
        chunks = iter([pl.DataFrame({"name": terms})]) if terms else read_terms(path, column)
        chunks = counted(chain([next(chunks)], chunks), "rows")  # a bad file is refused before the model loads
        groups = load_groups(model)
        write_results((groups.predict(chunk, method, min_confidence, column) for chunk in chunks), out, format)


def rules(model: Model = None, out: Out = None, format: Format = None) -> None:
    """List the parenthesis rules that step 5 of the waterfall mined."""
    from atomsense.api import load_groups
    from atomsense.formats.results import check_destination, write_results

    format = check_destination(out, format)
    write_results([load_groups(model).rules()], out, format)
