"""Where a command's input comes from."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from atomsense.errors import InputError

# A pipe has no name to tell its format by.
STARTS = {
    ".jsonl": rb'\W*?\{\s*"',
    ".xml": rb"\W*?<(\?xml|PubmedArticleSet)",
    ".xlsx": rb"PK\x03\x04",
    ".parquet": rb"PAR1\x15",
}
FILE_NAME = re.compile(r"\S+\.(txt|md|[ct]sv|xlsx?|jsonl?|ndjson|parquet|pubtator|xml|gz|obo|rrf|pdf|docx)", re.I)


def refuse_file_names(arguments: Iterable[str]) -> None:
    """A file's name in place of a text or term means that `--input` was forgotten. A bare word is never one."""
    for argument in arguments:
        # Unlike Path.exists, this takes a text that is too long for a name.
        is_path = re.search(r"\w[./]", argument) and os.path.exists(argument)  # noqa: PTH110
        if is_path or FILE_NAME.fullmatch(argument):
            raise InputError(f"{argument}: looks like the name of a file. To read it, write --input {argument}")


@contextmanager
def file_or_stdin(path: Path | None, missing: str) -> Iterator[Path]:
    """Readers go through a file twice, so stdin and other pipes are copied to one first."""
    piped = path is None or str(path) == "-"
    if path and not piped and not path.is_fifo():
        yield path
        return
    if path is None and sys.stdin.isatty():
        raise InputError(missing)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "stdin")
        with copy.open("wb") as file, sys.stdin.buffer if piped or not path else path.open("rb") as source:
            # A plain read waits to fill its buffer, and sleeps through a signal that came between two pieces.
            while piece := cast(BufferedIOBase, source).read1(2**20):
                file.write(piece)
        with copy.open("rb") as file:
            start = file.read(1024)
        if not start:
            raise InputError(missing)
        suffix = next((suffix for suffix, pattern in STARTS.items() if re.match(pattern, start)), ".txt")
        copy = copy.rename(copy.with_suffix(suffix))
        try:
            yield copy
        except InputError as error:
            raise InputError(str(error).replace(str(copy), "stdin")) from error
