"""An editor's commands: groups, types and concepts for new terms, and doubts about old ones."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from atomsense.cli.inputs import file_or_stdin, refuse_file_names
from atomsense.cli.options import Format, Model, Out, ParamsFile, Release, release_at, settings
from atomsense.errors import InputError
from atomsense.groups.methods import AUDIT_CONFIDENCE, DEFAULT_METHOD, MIN_CONFIDENCE, Method
from atomsense.runtime.progress import counted, notice

if TYPE_CHECKING:
    import polars as pl

Terms = Annotated[list[str] | None, Argument(help="The new names.")]
Input = Annotated[Path | None, Option(help="A list, CSV, TSV, xlsx, JSON Lines, Parquet, MRCONSO or OBO.")]
Column = Annotated[str | None, Option(help="The header of the names.", show_default="name, term or STR")]
Review = Annotated[float, Option(min=0, max=1, help="Mark rows below this for review.")]


def predict(
    terms: Terms = None,
    input: Input = None,
    column: Column = None,
    method: Annotated[Method | None, Option(help="How to decide.", show_default=DEFAULT_METHOD.value)] = None,
    min_confidence: Review = MIN_CONFIDENCE,
    model: Model = None,
    out: Out = None,
    format: Format = None,
) -> None:
    """Predict the semantic group and type of new terms."""
    from atomsense.api import load_groups
    from atomsense.formats.outputs import claimed
    from atomsense.formats.results import check_destination, write_results
    from atomsense.groups.answering import answered_in_chunks

    format = check_destination(out, format)
    with claimed(out, [input]), _chunks(terms, input, column) as chunks:
        predictor = load_groups(model).predictor(method, min_confidence)
        write_results(answered_in_chunks(chunks, predictor, column), out, format)


def suggest(
    release: Annotated[Path, Option(help="Where to look for concepts: an ingested folder, or what `ingest` takes.")],
    terms: Terms = None,
    input: Input = None,
    column: Column = None,
    source: Annotated[list[str] | None, Option(help="Look only in these vocabularies, such as HPO,MSH.")] = None,
    always_match: Annotated[bool, Option("--always-match", help="Give the closest concept, never `new`.")] = False,
    doubtful_first: Annotated[bool, Option("--doubtful-first", help="In a workbook, put doubts on top.")] = False,
    min_confidence: Review = MIN_CONFIDENCE,
    model: Model = None,
    out: Out = None,
    format: Format = None,
    params: ParamsFile = None,
) -> None:
    """Suggest the existing concept of each new term, or that it is new, with all that `predict` says."""
    import polars as pl

    from atomsense.api import load_groups
    from atomsense.formats import review
    from atomsense.formats.outputs import claimed
    from atomsense.formats.results import check_destination
    from atomsense.formats.suggestions import write_suggestions
    from atomsense.groups.answering import answered_in_chunks

    format = check_destination(out, format, also=["sssom"])
    with claimed(out, [input, release, params]), _chunks(terms, input, column) as chunks:
        existing = release_at(release, params)
        first = next(chunks)
        chunks = chain([first], chunks)
        if reviewed := review.is_review(first.columns):
            chunks = iter([review.reopened(pl.concat(chunks), input or "stdin")])
        suggester = load_groups(model).suggester(existing, min_confidence, source or (), always_match)
        answers = answered_in_chunks(chunks, suggester, column)
        write_suggestions(answers, out, format, column, source or (), doubtful_first, reviewed)


def audit(
    release: Release,
    min_confidence: Annotated[float, Option(min=0, max=1, help="List doubts from this on.")] = AUDIT_CONFIDENCE,
    out: Out = None,
    format: Format = None,
    params: ParamsFile = None,
) -> None:
    """List the concepts whose semantic group is probably wrong, surest first."""
    from atomsense.formats.outputs import claimed
    from atomsense.formats.results import check_destination, write_results
    from atomsense.groups import audit as auditing

    format = check_destination(out, format)
    with claimed(out, [release, params]):
        existing = release_at(release, params)
        found = auditing.audit(existing, min_confidence, settings(params).seed)
        write_results([found], out, format)
    notice(f"{release}: {len(found):,} of {existing.manifest['concepts']:,} concepts are in doubt")


def rules(model: Model = None, out: Out = None, format: Format = None) -> None:
    """List the parenthesis rules that step 5 of the waterfall mined."""
    from atomsense.api import load_groups
    from atomsense.formats.outputs import claimed
    from atomsense.formats.results import check_destination, write_results

    format = check_destination(out, format)
    with claimed(out):
        write_results([load_groups(model).rules()], out, format)


@contextmanager
def _chunks(terms: list[str] | None, input: Path | None, column: str | None) -> Iterator[Iterator["pl.DataFrame"]]:
    import polars as pl

    from atomsense.formats.terms import read_terms

    if terms and input:
        raise InputError("Give terms or --input, but not both.")
    refuse_file_names(terms or [])
    with ExitStack() as stack:
        if not terms:
            path = stack.enter_context(file_or_stdin(input, "Give terms as arguments, on stdin, or with --input."))
        chunks = iter([pl.DataFrame({"name": terms})]) if terms else read_terms(path, column)
        yield counted(chain([next(chunks)], chunks), "rows")  # a bad file is refused before the model loads
