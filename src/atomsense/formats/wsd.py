"""The licensed sense benchmarks MSH WSD and NLM WSD, as tables of instances."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.text import encoding_of, open_text
from atomsense.runtime.progress import notice

INSTANCE: dict[str, Any] = {
    "term": pl.String,
    "document": pl.String,
    "text": pl.String,
    "start": pl.Int64,
    "end": pl.Int64,
    "gold": pl.String,
    "candidates": pl.List(pl.String),
    "part": pl.String,
}
NLM_MAPPING = "mapping.tsv"
POSITION = re.compile(r"[^|]+\|[^|]+(\|-?\d+){4}\|")  # word, alias, and the context's and the target's offsets

Row = tuple[str, str, str, int, int, str, list[str]]


def read_msh_wsd(folder: Path) -> pl.DataFrame:
    if not (listing := next(iter(_visible(folder, "benchmark_mesh.txt")), None)):
        raise InputError(f"{folder}: holds no benchmark_mesh.txt, so it is not MSH WSD.")
    files = {path.name: path for path in _visible(folder, "*_pmids_tagged.arff")}
    rows: list[Row | None] = []
    for number, (term, *senses) in _fields(_lines(listing), "\t"):
        spellings = (f"{name}_pmids_tagged.arff" for name in (term, term.replace(" ", "_")))
        if not (name := next((name for name in spellings if name in files), None)):
            raise InputError(f"{listing}, line {number}: there is no {term}_pmids_tagged.arff.")
        rows += _arff(files[name], term, list(filter(None, senses)))
    return _instances(rows, folder)


def read_nlm_wsd(folder: Path, concept_named: Callable[[str], str | None]) -> pl.DataFrame:
    """A sense is what `mapping.tsv` (word, label, concept) says, or its choice's CUI, or the concept of its name."""
    mapping = _mapping(folder / NLM_MAPPING) if (folder / NLM_MAPPING).exists() else {}
    # The Basic and the Full package may lie side by side, with the same sets.
    sets = {path.name.removesuffix("_set"): path for path in _visible(folder, "*_set")}
    if not sets:
        raise InputError(f"{folder}: holds no <word>_set file, so it is not NLM WSD.")
    choices = {path.parent.name: path for path in _visible(folder, "choices")}
    choices |= {path.stem: path for path in _visible(folder, "*.choices")}  # these have the CUIs
    rows: list[Row | None] = []
    for word, path in sets.items():
        senses = dict(_choices(choices[word], concept_named)) if word in choices else {}
        senses |= {label: concept for (mapped, label), concept in mapping.items() if mapped == word}
        if not senses:
            raise InputError(
                f"{path}: has no senses. Put NLM's {word}.choices anywhere in {folder}, or its choices beside the set."
            )
        records = re.split(r"\n\s*\n", "\n".join(_lines(path)).strip())
        rows += (_nlm_record(record, word, senses) for record in records)
    return _instances(rows, folder)


def _mapping(path: Path) -> dict[tuple[str, str], str]:
    with open_text(path) as lines:
        rows = _fields(lines, "\t")
    for number, fields in rows:
        if len(fields) != 3:
            raise InputError(f"{path}, line {number}: expected a word, a label and a concept.")
    return {(word, label): concept for _, (word, label, concept) in rows}


def _choices(path: Path, concept_named: Callable[[str], str | None]) -> Iterator[tuple[str, str]]:
    """Rows such as `M1|Cold <1> (Cold Temperature)|npop, Natural Phenomenon or Process|C0009264`."""
    for _, (label, *described) in _fields(_lines(path), "|"):
        if described and re.fullmatch(r"M\d+", label):
            whole = re.sub(r"\s*<\d+>", "", described[0])
            bracketed = re.search(r"\((.*)\)$", whole)
            name = bracketed[1] if bracketed else whole
            cui = next((field for field in described[1:] if re.fullmatch(r"C\d+", field)), None)
            yield label, cui or concept_named(name) or f"{label} {name}"


def _arff(path: Path, term: str, senses: list[str]) -> Iterator[Row | None]:
    labels = {f"M{number}": sense for number, sense in enumerate(senses, 1)}
    for number, line in enumerate(map(str.strip, _lines(path)), 1):
        if not line or line.startswith(("@", "%")):
            continue
        pmid, _, rest = line.partition(",")
        quoted, _, label = rest.rpartition(",")
        if label.strip() not in labels:
            raise InputError(f"{path}, line {number}: {label[:20]!r} is not one of {', '.join(labels)}.")
        pieces = list(map(_unescaped, re.split(r"</?e>", quoted.strip().removeprefix('"').removesuffix('"'))))
        text = "".join(pieces)
        span = (len(pieces[0]), len(pieces[0] + pieces[1])) if len(pieces) > 2 else _nearest(term, text, 0)
        yield span and (term, pmid.strip(), text, *span, labels[label.strip()], senses)


def _unescaped(text: str) -> str:
    """Entities and ARFF's escaped quotes. Without its semicolon, "&micro" is an ampersand and a word."""
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), re.sub(r"""\\(["'])""", r"\1", text))


def _nlm_record(record: str, word: str, senses: dict[str, str]) -> Row | None:
    """The citation is the context. Its stated offsets are unreliable, so the sentence places the target in it."""
    header, *lines = record.split("\n")
    at = next((number for number, line in enumerate(lines) if POSITION.match(line)), 0)
    sentence = " ".join(lines[:at]).rstrip()
    position = "".join(lines[at : at + 1])
    citation = lines[at + 1 :]
    try:
        _, place, label = header.split("|")[:3]
        _, alias, _, _, start, *_ = position.split("|")
        span = _nearest(alias, sentence, int(start))
    except ValueError:
        return None
    if span is None or label.strip() not in senses:
        return None
    fields = re.findall(r"^(?:TI|AB) *- (.*(?:\n +.*)*)", "\n".join(citation), re.MULTILINE)
    text = re.sub(r"\s*\n\s*", " ", "\n".join(fields)).strip()
    if sentence not in text:
        text = f"{sentence} {text}".strip()
    shift = text.index(sentence)
    return word, place.split(".")[0], text, span[0] + shift, span[1] + shift, senses[label.strip()], [*senses.values()]


def _nearest(word: str, text: str, offset: int) -> tuple[int, int] | None:
    found = (match.span() for match in re.finditer(rf"(?<!\w){re.escape(word)}\w*", text, re.IGNORECASE))
    return min(found, key=lambda span: abs(span[0] - offset), default=None)


def _visible(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.rglob(pattern) if path.is_file() and not path.name.startswith("."))


def _lines(path: Path) -> list[str]:
    """These files mix rows in Latin-1 with rows in UTF-8."""
    lines = path.read_bytes().splitlines()
    return [line.decode(encoding_of(line), "replace").removeprefix("\ufeff") for line in lines]


def _fields(lines: Iterable[str], separator: str) -> list[tuple[int, list[str]]]:
    filled = ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip())
    return [(number, [field.strip() for field in line.split(separator)]) for number, line in filled]


def _instances(rows: list[Row | None], folder: Path) -> pl.DataFrame:
    usable = [(*row, "reporting") for row in rows if row]
    if not usable:
        raise InputError(f"{folder}: holds no instance with a sense and a target.")
    notice(f"{folder}: {len(usable):,} instances; {len(rows) - len(usable):,} more have no sense or no target")
    return pl.DataFrame(usable, INSTANCE, orient="row")
