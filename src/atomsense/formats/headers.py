"""Which column of a user's table holds which field."""

import re
from collections.abc import Iterable, Sequence

from atomsense.errors import InputError

# The headers that each field goes by. The first wins over the others.
HEADERS = {
    "name": ("name", "term", "str", "names", "terms"),
    "source": ("source", "sab"),
    "source_concept": ("source_concept", "scui"),
    "hierarchy": ("hierarchy",),
}
FIELDS = tuple(HEADERS)
HEADER_WITHIN_ROWS = 20


def find_fields(columns: Sequence[str], place: object, column: str | None = None) -> dict[str, int]:
    """The position of each field. Headers match in any case and spacing, and `column` names the one with the names."""
    spelt, found = [_spelling(header) for header in columns], {}
    for field, (own, *others) in (HEADERS | {"name": _name_headers(column)}).items():
        places = [i for i, header in enumerate(spelt) if header == own] or [
            i for i, h in enumerate(spelt) if h in others
        ]
        places = [i for i in places if field == "name" and columns[i] == column] or places
        if len(places) > 1:
            fix = (
                "Say which with --column" if field == "name" and len({columns[i] for i in places}) > 1 else "Rename one"
            )
            raise InputError(
                f"{place}: several columns could be the {field}: {_listed(columns[i] for i in places)}. {fix}."
            )
        if places:
            found[field] = places[0]
    if "name" not in found:
        raise no_name_column(columns, place, column)
    return found


def is_header(cells: Sequence[str], column: str | None) -> bool:
    return any(_spelling(cell) in _name_headers(column) for cell in cells)


def column_names(cells: Sequence[str], place: object, column: str | None) -> list[str]:
    """A header row as distinct, non-empty names, without the empty cells that trail it."""
    cells = [cell.strip() for cell in cells]
    while not cells[-1]:
        cells.pop()
    find_fields(cells, place, column)
    names = [cell or f"column_{number}" for number, cell in enumerate(cells, 1)]
    return [f"{name}_{i + 1}" if name in names[:i] else name for i, name in enumerate(names)]


def no_name_column(cells: Sequence[str], place: object, column: str | None) -> InputError:
    return InputError(
        f"{place}: no column is called {column or 'name'!r}; found {_listed(cells) or 'nothing'}. "
        "Name the column with --column, or save a bare list as .txt."
    )


def _name_headers(column: str | None) -> tuple[str, ...]:
    return (_spelling(column),) if column else HEADERS["name"]


def _spelling(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


def _listed(cells: Iterable[str]) -> str:
    return ", ".join(map(repr, cells))[:200]
