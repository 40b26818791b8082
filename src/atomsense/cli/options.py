"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[str | None, Option(help="A model folder or an MLflow URI.", show_default="@champion")]
Out = Annotated[Path | None, Option(help="Write here; the extension gives the format.", show_default="stdout")]
Format = Annotated[
    str | None, Option(help="csv, tsv, jsonl or table.", show_default="table on a terminal, tsv in a pipe")
]
Release = Annotated[Path, Argument(help="An ingested folder, or an RRF folder or archive.")]
Previous = Annotated[Path | None, Option(help="The release before it.")]
ParamsFile = Annotated[Path | None, Option(help="A file like params.yaml.", show_default="the project's, if in one")]
