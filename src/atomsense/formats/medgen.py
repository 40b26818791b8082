"""MedGen's RRF, which has a header row, columns of its own, and line feeds inside definitions."""

import codecs
import io
import re
from pathlib import PurePosixPath

from atomsense.errors import InputError
from atomsense.formats.packing import DamagedPart, Member, PackedFile

NEEDED = {"MRCONSO": ("CUI", "AUI", "SAB", "STR"), "MRSTY": ("CUI", "TUI"), "MRDEF": ("CUI", "DEF")}


def without_header(file: PackedFile, table: str) -> tuple[PackedFile, list[str]]:
    """The rows as the UMLS would write them, and their columns. No file of MedGen's is too large for memory."""
    try:
        data = b"".join(file.read(lambda _: None)).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    except DamagedPart as error:
        raise InputError(f"{file.label}: {error}.") from error
    header, _, rows = data.partition(b"\n")
    columns = header.decode(errors="replace").upper().replace("SOURCE", "SAB").strip("#| ").split("|")
    if not header.startswith(b"#") or not set(NEEDED.get(table, ())) <= set(columns):
        raise InputError(f"{file.label}, line 1: is not MedGen's header, which starts with '#CUI'.")
    if not header.rstrip().endswith(b"|"):
        rows = re.sub(rb"(?m)(?<=.)$", b"|", rows)
    if table == "MRDEF":
        rows = re.sub(rb"\n(?!CN?\d+\||\Z)", b" ", rows)
    rows = b"\n" + rows  # so that lines keep their numbers
    return PackedFile(file.label, {"": Member(PurePosixPath(table), len(rows), lambda: io.BytesIO(rows))}), columns
