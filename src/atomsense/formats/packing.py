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
from pathlib import Path, PurePosixPath
from typing import IO

from atomsense.errors import InputError

FILE_NAME = re.compile(r"(?P<table>MR[A-Z]+)\.RRF(?:\.(?!gz$)(?P<part>[a-z]{2}))?(?:\.gz)?", re.IGNORECASE)
UNPACKING_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError)
READ_BYTES = 1 << 22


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


@contextmanager
def open_release(source: Path) -> Iterator[dict[str, PackedFile]]:
    """The RRF files that lie beside MRCONSO in a folder or an archive, by table name."""
    if not source.exists():
        raise InputError(f"{source}: no such file or folder.")
    if source.is_file() and FILE_NAME.fullmatch(source.name):
        source = source.parent
    with ExitStack() as archives:
        folders: dict[PurePosixPath, dict[str, dict[str, Member]]] = defaultdict(lambda: defaultdict(dict))
        for member in _members(source, archives):
            match = FILE_NAME.fullmatch(member.path.name)
            if match and "__MACOSX" not in member.path.parts:
                folders[member.path.parent][match["table"].upper()][(match["part"] or "").lower()] = member
        homes = sorted(folder for folder, tables in folders.items() if "MRCONSO" in tables)
        if not homes:
            raise InputError(f"{source}: holds no MRCONSO.RRF, so it is not a release.")
        if len(homes) > 1:
            raise InputError(f"{source}: holds several releases ({', '.join(map(str, homes))}). Name one.")
        yield {
            # A whole file beside its parts is what joining them by hand leaves.
            table: PackedFile(f"{source / homes[0] / table}.RRF", {"": parts[""]} if "" in parts else parts)
            for table, parts in folders[homes[0]].items()
        }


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

    if source.is_dir():
        files = (path for path in sorted(source.rglob("*")) if path.is_file())
        members: Iterator[Member] = (on_disk(path, path.relative_to(source).as_posix()) for path in files)
    else:
        members = unzipped(on_disk(source, source.name))
    for member in members:
        # Only .nlm archives hold data. Others, such as mmsys.zip, hold decoys with the same names.
        is_archive = member.path.suffix == ".nlm" and not member.path.name.startswith("._")
        yield from unzipped(member) if is_archive else [member]
