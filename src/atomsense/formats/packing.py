"""Find the RRF files of a release, however it is packed, and stream their bytes."""

import gzip
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from atomsense.errors import InputError
from atomsense.formats.omop import omop_files

FILE_NAME = re.compile(
    # The UMLS's files start with MR, RxNorm's with RXN, and MedGen's with MG.
    r"(?P<maker>MR|RXN|MG)(?P<table>CONSO|STY|HIER|REL|DEF|SAB)\.RRF(?:\.(?!gz$)(?P<part>[a-z]{2}))?(?:\.gz)?",
    re.IGNORECASE,
)
UNPACKING_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError)
READ_BYTES = 1 << 23


class DamagedPart(Exception):
    """A part is absent, cut short or cannot be unpacked. The caller knows which line that is."""


@dataclass(frozen=True)
class Member:
    """A file in a folder or an archive."""

    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]


@dataclass(frozen=True)
class PackedFile:
    """One RRF file. Its parts are keyed by suffix: `aa`, `ab`..., or an empty one for a whole file."""

    label: str
    parts: dict[str, Member]
    maker: str = "MR"

    @property
    def size(self) -> int:
        return sum(member.size for member in self.parts.values())

    def read(self, advance: Callable[[float], None]) -> Iterator[bytes]:
        """The joined bytes of all parts, cut anywhere. `advance` is told how many packed bytes were used."""
        for index, (suffix, member) in enumerate(sorted(self.parts.items())):
            expected = "".join(chr(ord("a") + digit) for digit in divmod(index, 26))
            if suffix and suffix != expected:
                raise DamagedPart(f"part .{expected} is missing")
            try:
                with member.open() as packed:
                    stream = gzip.GzipFile(fileobj=packed) if member.path.suffix.lower() == ".gz" else packed
                    position = 0
                    while data := stream.read(READ_BYTES):
                        yield data
                        advance(packed.tell() - position)
                        position = packed.tell()
            except UNPACKING_ERRORS as error:
                raise DamagedPart(f"{member.path.name} cannot be unpacked ({error})") from error


def is_packed(source: Path) -> bool:
    """Whether it is RRF, and not one vocabulary in one file. A workbook is a zip archive too."""
    if source.is_dir() or FILE_NAME.fullmatch(source.name) or source.suffix.lower() in (".zip", ".nlm"):
        return True
    return source.suffix.lower() not in (".xlsx", ".ods", ".docx") and zipfile.is_zipfile(source)


def files_read(source: Path) -> list[Path]:
    """The files on disk whose content decides what `source` holds."""
    if not source.exists():
        raise InputError(f"{source}: no such file or folder.")
    if omop := omop_files(source):
        return list(omop.values())
    if source.is_file() and not FILE_NAME.fullmatch(source.name):
        return [source]
    found = source.rglob("*") if source.is_dir() else source.parent.glob("*")
    return sorted(path for path in found if path.is_file() and (FILE_NAME.fullmatch(path.name) or _is_archive(path)))


@contextmanager
def open_release(source: Path) -> Iterator[dict[str, PackedFile]]:
    """The RRF files that lie beside MRCONSO in a folder or an archive, by the UMLS's name for their table."""
    with ExitStack() as archives:
        sets: dict[tuple[PurePosixPath, str], dict[str, dict[str, Member]]] = defaultdict(lambda: defaultdict(dict))
        for member in _members(source, archives):
            match = FILE_NAME.fullmatch(member.path.name)
            if match and "__MACOSX" not in member.path.parts:
                parts = sets[member.path.parent, match["maker"].upper()][match["table"].upper()]
                parts[(match["part"] or "").lower()] = member
        homes = sorted(home for home, tables in sets.items() if "CONSO" in tables)
        if named := source.is_file() and FILE_NAME.fullmatch(source.name):
            source = source.parent
            homes = [home for home in homes if home[1] == named["maker"].upper()]
        # RxNorm's full release holds its prescribable subset too.
        homes = [home for home in homes if "prescribe" not in home[0].parts] or homes
        if not homes:
            raise InputError(f"{source}: holds no MRCONSO.RRF, RXNCONSO.RRF or MGCONSO.RRF, so it is not a release.")
        if len(homes) > 1:
            found = ", ".join(f"{folder / maker}CONSO.RRF" for folder, maker in homes)
            raise InputError(f"{source}: holds several releases ({found}). Name one.")
        ((folder, maker),) = homes
        # A whole file beside its parts is what joining them by hand leaves.
        whole = {table: {"": parts[""]} if "" in parts else parts for table, parts in sets[folder, maker].items()}
        yield {f"MR{name}": PackedFile(f"{source / folder / maker}{name}.RRF", whole[name], maker) for name in whole}


def on_disk(path: Path, name: str) -> Member:
    return Member(PurePosixPath(name), path.stat().st_size, lambda: path.open("rb"))


def is_web_page(start: bytes) -> bool:
    return start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def _members(source: Path, archives: ExitStack) -> Iterator[Member]:
    def unzipped(archive: Member) -> Iterator[Member]:
        stream = archives.enter_context(archive.open())
        try:
            zipped = zipfile.ZipFile(stream)
        except UNPACKING_ERRORS as error:
            stream.seek(0)
            cause = "a web page, perhaps a sign-in page" if is_web_page(stream.read(512)) else "damaged"
            label = source if source.name == archive.path.name else source / archive.path
            raise InputError(f"{label}: is not a complete zip archive: it is {cause}.") from error
        for entry in zipped.infolist():
            path = archive.path.parent / entry.filename.replace("\\", "/")
            yield Member(path, entry.file_size, partial(zipped.open, entry))

    if source.is_dir() or FILE_NAME.fullmatch(source.name):
        top = source if source.is_dir() else source.parent
        members: Iterator[Member] = (on_disk(path, path.relative_to(top).as_posix()) for path in files_read(source))
    else:
        members = unzipped(on_disk(source, source.name))
    for member in members:
        yield from unzipped(member) if _is_archive(member.path) else [member]


def _is_archive(path: PurePath) -> bool:
    """Only .nlm archives hold data. Others, such as mmsys.zip, hold decoys with the same names."""
    return path.suffix == ".nlm" and not path.name.startswith("._")
