"""Text files as Unix, Windows and spreadsheets save them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4 import UnicodeDammit

from atomsense.errors import InputError

MAX_LINE = 50_000_000  # characters


@contextmanager
def open_text(path: Path, label: object = None) -> Iterator[Iterator[str]]:
    """Yield the lines, with their ends as they are in the file."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(1 << 20) + file.readline(MAX_LINE), b"")
        sample = next((block for block in blocks if not block.isascii()), b" ")
    sample += b"\0" * (len(sample) % 2)  # a cut after the line feed splits it in UTF-16
    encoding = UnicodeDammit(sample, user_encodings=["utf-8", "windows-1252"]).original_encoding

    def lines() -> Iterator[str]:
        number = 0
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
                if "\0" in line or len(line) == MAX_LINE:
                    cause = "is not text" if "\0" in line else f"has a line of over {MAX_LINE:,} characters"
                    raise InputError(f"{label or path}, line {number}: the file {cause}.")
                yield line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeDecodeError as error:
            raise InputError(f"{label or path}, after line {number}: the text is not {encoding}.") from error

    with path.open(encoding=encoding, newline="") as text:
        yield lines()
