"""An editor's commands: groups, types and concepts for new terms, and doubts about old ones."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from atomsense.cli.inputs import file_or_stdin
from atomsense.cli.options import Format, Model, Out, ParamsFile, Release, settings
from atomsense.errors import InputError
from atomsense.groups.methods import AUDIT_CONFIDENCE, DEFAULT_METHOD, MIN_CONFIDENCE, Method
from atomsense.runtime.kinds import GROUPS_MODEL
from atomsense.runtime.progress import counted, notice

if TYPE_CHECKING:
    import polars as pl

    from atomsense.concepts.model import EditorModel

Terms = Annotated[list[str] | None, Argument(help="The new names.")]
Input = Annotated[Path | None, Option(help="A list, CSV, TSV, xlsx, JSON Lines, Parquet, MRCONSO or OBO.")]
Column = Annotated[str | None, Option(help="The header of the names.", show_default="name, term or STR")]
Review = Annotated[float, Option(min=0, max=1, help="Mark rows below this for review.")]
# The formats that people read and programs do not, and the candidates that each lists as text.
CANDIDATES_SHOWN = {"table": 3, "xlsx": 10}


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
    from atomsense.formats.results import check_destination, write_results
    from atomsense.groups.answering import answered_in_chunks

    format = check_destination(out, format, [input])
    with _chunks(terms, input, column) as chunks:
        predictor = _load(model, method != Method.WATERFALL).predictor(method, min_confidence)
        write_results(answered_in_chunks(chunks, predictor, column), out, format)


def suggest(
    release: Annotated[Path, Option(help="Where to look for concepts: an ingested folder, or RRF.")],
    terms: Terms = None,
    input: Input = None,
    column: Column = None,
    min_confidence: Review = MIN_CONFIDENCE,
    model: Model = None,
    out: Out = None,
    format: Format = None,
    params: ParamsFile = None,
) -> None:
    """Suggest the existing concept of each new term, or that it is new, with all that `predict` says."""
    from atomsense.formats.results import check_destination, write_results
    from atomsense.groups.answering import answered_in_chunks
    from atomsense.release.opening import opened

    format, chosen = check_destination(out, format, [input, release]), settings(params)
    with _chunks(terms, input, column) as chunks, opened(release, chosen.filters, chosen.seed) as existing:
        answers = answered_in_chunks(chunks, _load(model).suggester(existing, min_confidence), column)
        if shown := CANDIDATES_SHOWN.get(format):
            from atomsense.concepts.model import with_readable_candidates

            answers = (with_readable_candidates(chunk, shown) for chunk in answers)
        write_results(answers, out, format)


def audit(
    release: Release,
    min_confidence: Annotated[float, Option(min=0, max=1, help="List doubts from this on.")] = AUDIT_CONFIDENCE,
    out: Out = None,
    format: Format = None,
    params: ParamsFile = None,
) -> None:
    """List the concepts whose semantic group is probably wrong, surest first."""
    from atomsense.formats.results import check_destination, write_results
    from atomsense.groups import audit as auditing
    from atomsense.release.opening import opened

    format, chosen = check_destination(out, format, [release]), settings(params)
    with opened(release, chosen.filters, chosen.seed) as existing:
        found = auditing.audit(existing, min_confidence, chosen.seed)
    write_results([found], out, format)
    notice(f"{release}: {len(found):,} of {existing.manifest['concepts']:,} concepts are in doubt")


def rules(model: Model = None, out: Out = None, format: Format = None) -> None:
    """List the parenthesis rules that step 5 of the waterfall mined."""
    from atomsense.formats.results import check_destination, write_results

    format = check_destination(out, format)
    write_results([_load(model, will_encode=False).rules()], out, format)


def _load(model: str | None, will_encode: bool = True) -> "EditorModel":
    """MLflow is as slow to import as torch and transformers, so another process asks the registry meanwhile."""
    from atomsense.api import load_groups, locate

    if model and Path(model).exists():
        return load_groups(model)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        folder = pool.submit(locate, model or GROUPS_MODEL)
        from atomsense.concepts.model import EditorModel

        if will_encode:
            import_module("transformers.modeling_utils")
        return EditorModel(folder.result())


@contextmanager
def _chunks(terms: list[str] | None, input: Path | None, column: str | None) -> Iterator[Iterator["pl.DataFrame"]]:
    import polars as pl

    from atomsense.formats.terms import read_terms

    if terms and input:
        raise InputError("Give terms or --input, but not both.")
    with ExitStack() as stack:
        if not terms:
            path = stack.enter_context(file_or_stdin(input, "Give terms as arguments, on stdin, or with --input."))
        chunks = iter([pl.DataFrame({"name": terms})]) if terms else read_terms(path, column)
        yield counted(chain([next(chunks)], chunks), "rows")  # a bad file is refused before the model loads
