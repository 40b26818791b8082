"""Text files as Unix, Windows and spreadsheets save them."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from atomsense.errors import InputError
from atomsense.runtime.progress import notice_once

MAX_LINE = 50_000_000  # characters
WINDOWS = "windows-1252"
UNDECODED = re.compile("[\udc80-\udcff]")
# Accented letters, Greek and punctuation in UTF-8. Nobody writes what these bytes mean in Windows-1252.
UTF_8 = re.compile(rb"[\xc2\xc3\xce\xcf][\x80-\xbf]|\xe2[\x80-\xbf]{2}")


def encoding_of(sample: bytes) -> str:
    """What a byte-order mark says, or UTF-8 if the sample is valid as that, or else Windows-1252."""
    if sample.isascii():
        return "utf-8"
    from bs4 import UnicodeDammit

    # Any bytes are valid Latin-1, so the library never goes on to guess.
    found = UnicodeDammit(sample, user_encodings=["utf-8", "latin-1"]).original_encoding
    return found if found and found.startswith("utf") else WINDOWS


@contextmanager
def open_text(path: Path, label: object = None) -> Iterator[Iterator[str]]:
    """Yield the lines, with their ends as they are in the file. The first that is not ASCII gives the encoding."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(1 << 20) + file.readline(MAX_LINE), b"")
        block = next((block for block in blocks if not block.isascii()), b"")
    sample = next((line for line in block.splitlines() if not line.isascii()), b"")
    if block.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # whose lines do not end where those of bytes do
        sample = block[:2] + b"  "
    encoding = encoding_of(sample)
    place = label or path

    def lines() -> Iterator[str]:
        number = 0
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
                if cause := _fault(line, encoding):
                    raise InputError(f"{place}, line {number}: the file {cause}.")
                if encoding == WINDOWS and not line.isascii():
                    notice_once(f"{place}: is not UTF-8, so Windows-1252 is assumed. If wrong, save it as UTF-8.")
                yield line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeDecodeError as error:
            raise InputError(f"{place}, after line {number}: the text is not {encoding}.") from error

    with path.open(encoding=encoding, errors="surrogateescape", newline="") as text:
        yield lines()


def _fault(line: str, encoding: str) -> str | None:
    if "\0" in line:
        return "is not text"
    if len(line) == MAX_LINE:
        return f"has a line of over {MAX_LINE:,} characters"
    if line.isascii():
        return None
    if UNDECODED.search(line):
        return f"was taken for {encoding}, which this line is not. Save it as UTF-8"
    if encoding == WINDOWS and UTF_8.search(line.encode(WINDOWS)):
        return "mixes UTF-8 with another encoding. Save all of it as UTF-8"
    return None
