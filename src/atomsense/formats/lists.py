"""Lists in options and arguments."""

from collections.abc import Iterable


def items(given: str | Iterable[str] | None) -> list[str]:
    """The names in a list that was given with commas, by repeating an option, or both.

    >>> items("MSH, HPO"), items(["MSH,HPO", "GO"])
    (['MSH', 'HPO'], ['MSH', 'HPO', 'GO'])
    """
    joined = given if isinstance(given, str) else ",".join(given or ())
    return list(dict.fromkeys(name.strip() for name in joined.split(",") if name.strip()))
