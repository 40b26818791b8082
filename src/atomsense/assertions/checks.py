"""Sentences with known flags, for the gate of a promotion. They are model-written and model-labelled."""

import re
from importlib.resources import files

import polars as pl

from atomsense.assertions.cues import FLAGS

_MARKED = re.compile(r"\{([^{}|]+)\|?([NUHO]*)\}")


def check_cases() -> pl.DataFrame:
    """`text`, `start`, `end` and a column for each of FLAGS. No cue was chosen on these sentences."""
    return marked_cases(files(__package__).joinpath("checks.txt").read_text(encoding="utf-8"))


def marked_cases(marked: str) -> pl.DataFrame:
    r"""A text to a line, with `\n` for its line breaks. `{gout|NH}` is a span, with the initials of its flags."""
    rows = []
    for line in marked.splitlines():
        line = line.replace(r"\n", "\n").replace(r"\t", "\t")
        text = _MARKED.sub(r"\1", line)
        for span in _MARKED.finditer(line):
            start = len(_MARKED.sub(r"\1", line[: span.start()]))
            rows.append((text, start, start + len(span[1]), *(flag[0].upper() in span[2] for flag in FLAGS)))
    return pl.DataFrame(rows, ["text", "start", "end", *FLAGS], orient="row")
