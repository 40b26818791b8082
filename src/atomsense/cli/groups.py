"""Commands that use a semantic-group model."""

from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from atomsense.cli.options import Format, Model, Out
from atomsense.errors import InputError
from atomsense.groups.methods import DEFAULT_METHOD, MIN_CONFIDENCE, Method


def predict(
    terms: Annotated[list[str] | None, Argument(help="Names to classify.")] = None,
    input: Annotated[Path | None, Option(help="A list of names, or a table with a `name` column.")] = None,
    method: Annotated[Method, Option(help="How to decide.")] = DEFAULT_METHOD,
    min_confidence: Annotated[float, Option(min=0, max=1, help="Mark rows below this for review.")] = MIN_CONFIDENCE,
    model: Model = None,
    out: Out = None,
    format: Format = None,
) -> None:
    """Predict the semantic group of new terms."""
    import polars as pl

    from atomsense.formats.results import check_destination, write_results
    from atomsense.formats.terms import read_terms

    if bool(terms) == bool(input):
        raise InputError("Give terms as arguments, or a file with --input, but not both.")
    format = check_destination(out, format, [input])
    chunks = read_terms(input) if input else iter([pl.DataFrame({"name": terms})])
    first = next(chunks)  # a bad file is refused before the model loads

    from atomsense.api import load_groups

    predictor = load_groups(model)
    write_results((predictor.predict(chunk, method, min_confidence) for chunk in chain([first], chunks)), out, format)


def rules(model: Model = None, out: Out = None, format: Format = None) -> None:
    """List the parenthesis rules that step 5 of the waterfall mined."""
    from atomsense.api import load_groups
    from atomsense.formats.results import check_destination, write_results

    format = check_destination(out, format)
    write_results([load_groups(model).rules()], out, format)
