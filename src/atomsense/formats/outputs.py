"""The one rule for whatever a user names as an output: it never replaces anybody's work.

Work is an input, a registered version, a part of a stored release or model, a table with decisions, results that
somebody has edited, and what another command is writing.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from atomsense.errors import InputError
from atomsense.formats import review
from atomsense.formats.documents import MENTIONS, DocumentFile
from atomsense.formats.headers import Column
from atomsense.formats.pubtator import is_pubtator
from atomsense.formats.tables import read_table
from atomsense.runtime.locations import first_writable, user_caches
from atomsense.runtime.staging import require_writable, reserved, staged
from atomsense.runtime.storage import digest, file_digest, kind_of, own_files

STDIN = Path("/dev/stdin")
REGISTRY = ("mlflow.db", "mlruns", "mlartifacts")
# Every table of results has one of these, however few of its other columns a user kept.
RESULT_COLUMNS = (review.DECISION, "confidence", "concept")
CHUNK_ROWS = 100  # a fault far down must not hide the header


@contextmanager
def claimed(out: Path | None, inputs: Iterable[Path | None] = ()) -> Iterator[None]:
    """Refuse `out` before any slow work is done, or else keep it for this command."""
    if out is None or _is_stream(out):
        yield
        return
    if cause := _objection(out.resolve(), [STDIN, *filter(None, inputs)]):
        raise InputError(f"{out}: {cause}")
    require_writable(out)
    with reserved(out.resolve(), "output", wait=False):
        yield


@contextmanager
def output_file(out: Path) -> Iterator[IO[bytes]]:
    if _is_stream(out):
        with out.open("wb") as file:
            yield file
        return
    with staged(out) as draft:
        with draft.open("wb") as file:
            yield file
        if cause := _work_in(out.resolve()):  # it may have been saved while the command ran
            raise InputError(f"{out}: {cause}")
    _note_written(out)


def _is_stream(out: Path) -> bool:
    """A pipe or a device, which must not be replaced by a file."""
    return out.exists() and not out.is_file() and not out.is_dir()


def _objection(out: Path, inputs: list[Path]) -> str | None:
    if out.exists() and any(_holds(source, out) for source in inputs if source.exists()):
        return "is the input or part of it, and would be overwritten. Choose another name."
    for place in (out, *out.parents):
        if place.name in REGISTRY or (place / "MLmodel").is_file():
            return "belongs to the model registry, whose versions never change. Choose a place outside it."
    for folder in out.parents:
        if (kind := _stored_kind(folder)) and out in own_files(folder):
            return f"is part of the {kind} in {folder}. Choose another name."
    return _work_in(out)


def _holds(source: Path, out: Path) -> bool:
    if out.samefile(source):
        return True
    if not (out.is_file() and out.is_relative_to(source.resolve())):
        return False
    # Earlier results in a folder of notes may be replaced. Any other table may hold notes under an unusual header.
    return out.suffix.lower() != ".html" and DocumentFile(out, out.name, in_folder=True).why_skipped() != MENTIONS


def _stored_kind(folder: Path) -> str | None:
    with suppress(InputError, OSError):  # other programs write a manifest.json too
        return kind_of(folder)
    return None


def _work_in(out: Path) -> str | None:
    return _work_in_version(out, file_digest(out)) if out.is_file() else None


@lru_cache(1)
def _work_in_version(out: Path, content: str) -> str | None:
    """A large workbook takes long to read, so it is read again only if its `content` has changed."""
    table = _results_in(out)
    if decisions := sum(map(review.count_decisions, table or ())):
        return (
            f"holds a curator's decisions ({decisions:,}), which would be lost. Choose another name. "
            "Given this file as its --input, `suggest` carries them over."
        )
    if table is not None and _as_written(out) not in (None, content):
        return "has been edited since atomsense wrote it. Choose another name, or delete it."
    return None


def _results_in(out: Path) -> Iterable[pl.DataFrame] | None:
    """None for a file that does not look like results. Their rows are given only if they may hold decisions."""
    for column in RESULT_COLUMNS:
        with suppress(InputError):
            if is_pubtator(out):
                return ()
            chunks = read_table(out, Column(column, (column,)), CHUNK_ROWS)
            first = next(chunks)
            return chain([first], chunks) if review.has_decision_column(first.columns) else ()
    return None


def _as_written(out: Path) -> str | None:
    """The hash that the file had when atomsense wrote it, if that is known."""
    with suppress(OSError):
        return _note_of(out).read_text("ascii")
    return None


def _note_written(out: Path) -> None:
    with suppress(OSError):  # without a cache, only the decisions are protected
        _note_of(out).parent.mkdir(parents=True, exist_ok=True)
        _note_of(out).write_text(file_digest(out), "ascii")


def _note_of(out: Path) -> Path:
    return first_writable(user_caches()) / "outputs" / digest(str(out.resolve()))
