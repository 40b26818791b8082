"""Tables that are mapped from disk, so that opening one costs neither time nor memory, however large it is."""

from pathlib import Path

import polars as pl
import pyarrow as pa


def write_mapped(table: pl.DataFrame, stem: Path) -> None:
    """As one uncompressed Arrow batch, of which polars can take rows without reading the rest."""
    table.rechunk().write_ipc(stem.with_suffix(".arrow"), record_batch_size=max(len(table), 1))


def read_mapped(stem: Path) -> pl.DataFrame:
    return pl.DataFrame(pa.ipc.open_file(pa.memory_map(str(stem.with_suffix(".arrow")))).read_all())
