"""Commands that use a word-sense model."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from atomsense.cli.inputs import file_or_stdin, refuse_file_names
from atomsense.cli.options import Format, Model, Out, ParamsFile, release_at, settings
from atomsense.errors import InputError
from atomsense.runtime.progress import counted, notice
from atomsense.senses.methods import DEFAULT_METHOD, Method

if TYPE_CHECKING:
    import polars as pl

MOST_DRAWINGS = 50
WITH_TEXT = ("html", "pubtator")  # the formats that hold the documents too


def annotate(
    text: Annotated[str | None, Argument(help="The text itself.")] = None,
    input: Annotated[
        Path | None, Option(help="Plain text, a table of notes, JSON Lines, PubTator, MEDLINE XML, or a folder.")
    ] = None,
    column: Annotated[str | None, Option(help="The column of a table that holds the texts.")] = None,
    release: Annotated[
        Path | None, Option(help="Find this vocabulary's concepts: an ingested folder, or what `ingest` takes.")
    ] = None,
    group: Annotated[list[str] | None, Option(help="Keep these semantic groups, such as CHEM,DISO.")] = None,
    type: Annotated[list[str] | None, Option(help="Keep these semantic types, such as T047.")] = None,
    source: Annotated[list[str] | None, Option(help="Look only for concepts in these sources, such as MSH.")] = None,
    nested: Annotated[bool, Option("--nested", help="Also give the mentions inside others.")] = False,
    min_confidence: Annotated[
        float | None, Option(min=0, max=1, help="Leave out words less likely than this to mean any concept.")
    ] = None,
    model: Model = None,
    out: Out = None,
    format: Annotated[str | None, Option(help="csv, tsv, jsonl, table, pubtator, or html for a page.")] = None,
    params: ParamsFile = None,
) -> None:
    """Find the concepts in text, and whether each is affirmed."""
    from atomsense.api import annotating_model
    from atomsense.formats.documents import Document, in_batches, read_documents
    from atomsense.formats.outputs import claimed
    from atomsense.formats.results import check_destination, destination, write_results

    if text is not None and input:
        raise InputError("Give a text or --input, but not both.")
    refuse_file_names([text] if text else [])
    format = check_destination(out, format, also=WITH_TEXT)
    options: dict[str, Any] = {"groups": group or (), "sources": source or (), "types": type or ()}
    options |= {"nested": nested, "min_confidence": min_confidence}
    with claimed(out, [input, release, params]), ExitStack() as stack:
        options["release"] = release_at(release, params) if release else None
        if input and input.is_dir() and format not in WITH_TEXT and (cluster := settings(params).cluster.address):
            from atomsense.senses.corpus import annotate_folder

            found_there = annotate_folder(annotating_model(model, release), input, options, cluster, column)
            return write_results(counted(found_there, "mentions"), out, format)
        if text is None:
            path = stack.enter_context(file_or_stdin(input, "Give a text, or a file with --input."))
        batches = in_batches(read_documents(path, column=column) if text is None else [Document("1", text)])
        batches = counted(chain([next(batches)], batches), "documents")  # a bad file is refused before the model loads
        found = annotating_model(model, release).mentions_in(batches, **options)
        if format not in WITH_TEXT:
            return write_results((mentions.drop("number") for _, mentions in found), out, format)
        from atomsense.formats.pubtator import write_pubtator
        from atomsense.senses.display.highlights import highlighted

        with destination(out) as file:
            if format == "pubtator":
                write_pubtator(found, file, ids="code" if source else "concept")
            else:
                file.writelines(piece.encode() for piece in highlighted(found))


def disambiguate(
    input: Annotated[Path | None, Option(help="JSON Lines of text, start, end and optional candidates.")] = None,
    method: Annotated[Method, Option(help="How to decide.")] = DEFAULT_METHOD,
    relations: Annotated[list[str] | None, Option(help="For pagerank: some of PAR/CHD, RB/RN, SIB, RO.")] = None,
    explain: Annotated[
        Path | None, Option(help=f"Draw the first {MOST_DRAWINGS} rows' subgraphs in this folder.")
    ] = None,
    model: Model = None,
    out: Out = None,
    format: Format = None,
) -> None:
    """Choose the concept that a word in a text means."""
    from atomsense.api import load_senses
    from atomsense.formats.json_lines import read_json_table
    from atomsense.formats.outputs import claimed
    from atomsense.formats.results import check_destination, write_results
    from atomsense.senses.model import ROWS_AT_ONCE
    from atomsense.senses.requests import ERROR

    format = check_destination(out, format)
    with (
        claimed(out, [input]),
        claimed(explain),
        file_or_stdin(input, "Give JSON Lines with --input or on stdin.") as path,
    ):
        chunks = read_json_table(path, ROWS_AT_ONCE)
        chunks = counted(chain([next(chunks)], chunks), "rows")
        senses = load_senses(model)

        def answered() -> Iterator["pl.DataFrame"]:
            done = 0
            for chunk in chunks:
                answers = senses.disambiguate(chunk, method, relations or ())
                for number, row in enumerate(answers.iter_rows(named=True), done + 1):
                    if row["concept"] is None:
                        notice(f"{input or 'stdin'}, row {number}: {row['evidence'].removeprefix(ERROR)}")
                    elif explain and number <= MOST_DRAWINGS:
                        from atomsense.senses.display.explanation import draw, subgraph

                        graph = subgraph(senses, row, row["concept"], method, relations or [])
                        title = f"{row['concept']} by {method}, confidence {row['confidence']:.2f}: {row['evidence']}"
                        draw(graph, title, explain / f"row-{number}.png")
                done += len(answers)
                yield answers

        write_results(answered(), out, format)
