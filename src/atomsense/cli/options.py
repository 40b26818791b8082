"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from atomsense.runtime.locations import project_root
from atomsense.runtime.storage import kind_of

if TYPE_CHECKING:
    from atomsense.params import Params
    from atomsense.release.tables import Release as Tables

Model = Annotated[
    str | None, Option(help="A model folder, an MLflow URI, or an alias such as @challenger.", show_default="@champion")
]
Out = Annotated[Path | None, Option(help="Write here; the extension gives the format.", show_default="stdout")]
Format = Annotated[
    str | None, Option(help="csv, tsv, jsonl or table.", show_default="table on a terminal, tsv in a pipe")
]
Release = Annotated[Path, Argument(help="An ingested folder, or an RRF folder or archive.")]
Previous = Annotated[Path | None, Option(help="The release before it.")]
ParamsFile = Annotated[Path | None, Option(help="A file like params.yaml.", show_default="the project's, if in one")]


def settings(path: Path | None) -> "Params":
    from atomsense.params import read_params

    root = project_root()
    if path is None and root and (root / "params.yaml").exists():
        path = root / "params.yaml"
    return read_params(path)


def release_at(path: Path, params: Path | None) -> "Tables":
    """Reading the settings takes a while, and an ingested release needs none."""
    from atomsense.release import tables

    if kind_of(path) == tables.KIND and not params:
        return tables.Release(path)
    from atomsense.release.opening import opened

    chosen = settings(params)
    return opened(path, chosen.filters, chosen.seed)
