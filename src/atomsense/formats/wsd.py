"""The licensed sense benchmarks MSH WSD and NLM WSD, as tables of instances."""

import html
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.text import open_text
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

Row = tuple[str, str, str, int, int, str, list[str]]


def read_msh_wsd(folder: Path) -> pl.DataFrame:
    listing = _find(folder, "benchmark_mesh.txt")
    files = {path.name: path for path in folder.rglob("*_pmids_tagged.arff")}
    rows: list[Row | None] = []
    for number, (term, *senses) in _fields(listing, "\t"):
        spellings = (f"{name}_pmids_tagged.arff" for name in (term, term.replace(" ", "_")))
        if not (name := next((name for name in spellings if name in files), None)):
            raise InputError(f"{listing}, line {number}: there is no {term}_pmids_tagged.arff.")
        rows += _arff(files[name], term, senses)
    return _instances(rows, folder)


def read_nlm_wsd(folder: Path, concept_named: Callable[[str], str | None]) -> pl.DataFrame:
    """Choices hold names and no ids. `mapping.tsv` (word, label, concept) settles those that it lists."""
    mapping = {}
    for number, fields in _fields(folder / NLM_MAPPING, "\t") if (folder / NLM_MAPPING).exists() else ():
        if len(fields) != 3:
            raise InputError(f"{folder / NLM_MAPPING}, line {number}: expected a word, a label and a concept.")
        mapping[fields[0], fields[1]] = fields[2]
    sets = sorted(path for path in folder.rglob("*_set") if path.is_file() and not path.name.startswith("."))
    if not sets:
        raise InputError(f"{folder}: holds no <word>_set file, so it is not NLM WSD.")
    rows: list[Row | None] = []
    for path in sets:
        word, senses = path.name.removesuffix("_set"), {}
        for _, (label, *described) in _fields(_find(path.parent, "*choices"), "|"):
            if described and re.fullmatch(r"M\d+", label):
                bracketed = re.search(r"\((.*)\)$", described[0])
                name = bracketed[1] if bracketed else re.sub(r"\s*<\d+>", "", described[0])
                senses[label] = mapping.get((word, label)) or concept_named(name) or f"{label} {name}"
        with open_text(path) as lines:
            records = re.split(r"\n\s*\n", "".join(lines).replace("\r\n", "\n").strip())
        rows += (_nlm_record(record, word, senses) for record in records)
    return _instances(rows, folder)


def _arff(path: Path, term: str, senses: list[str]) -> Iterator[Row | None]:
    labels = {f"M{number}": sense for number, sense in enumerate(senses, 1)}
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip() or line.startswith(("@", "%")):
                continue
            pmid, _, rest = line.strip().partition(",")
            quoted, _, label = rest.rpartition(",")
            if label.strip() not in labels:
                raise InputError(f"{path}, line {number}: {label[:20]!r} is not one of {', '.join(labels)}.")
            pieces = re.split(r"</?e>", quoted.strip().removeprefix('"').removesuffix('"'))
            text, tagged = "".join(map(html.unescape, pieces)), len(pieces) > 2
            lengths = [len(html.unescape(piece)) for piece in pieces[:2]]
            span = (lengths[0], sum(lengths)) if tagged else _nearest(term, text, 0)
            yield span and (term, pmid, text, *span, labels[label.strip()], senses)


def _nlm_record(record: str, word: str, senses: dict[str, str]) -> Row | None:
    """The citation is the context. Its stated offsets are unreliable, so the sentence places the target in it."""
    header, sentence, position, *citation = [*record.split("\n"), "", ""]
    try:
        _, place, label = header.split("|")[:3]
        _, alias, _, _, start, *_ = position.split("|")
        span = _nearest(alias, sentence, int(start))
    except ValueError:
        return None
    if span is None or label.strip() not in senses:
        return None
    fields = re.findall(r"^(?:TI|AB) *- (.*(?:\n +.*)*)", "\n".join(citation), re.MULTILINE)
    text = " ".join(" ".join(fields).split())
    if sentence not in text:
        text = f"{sentence} {text}".strip()
    shift = text.index(sentence)
    return word, place.split(".")[0], text, span[0] + shift, span[1] + shift, senses[label.strip()], [*senses.values()]


def _nearest(word: str, text: str, offset: int) -> tuple[int, int] | None:
    found = (match.span() for match in re.finditer(rf"(?<!\w){re.escape(word)}\w*", text, re.IGNORECASE))
    return min(found, key=lambda span: abs(span[0] - offset), default=None)


def _find(folder: Path, pattern: str) -> Path:
    if found := sorted(path for path in folder.rglob(pattern) if not path.name.startswith(".")):
        return found[0]
    raise InputError(f"{folder}: holds no {pattern}.")


def _fields(path: Path, separator: str) -> list[tuple[int, list[str]]]:
    with open_text(path) as lines:
        return [(number, line.strip().split(separator)) for number, line in enumerate(lines, 1) if line.strip()]


def _instances(rows: list[Row | None], folder: Path) -> pl.DataFrame:
    usable = [(*row, "reporting") for row in rows if row]
    notice(f"{folder}: {len(usable):,} instances; {len(rows) - len(usable):,} more have no sense or no target")
    return pl.DataFrame(usable, INSTANCE, orient="row")
