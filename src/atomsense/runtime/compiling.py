"""Numba, for the hot loops that arrays cannot express."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Loop = TypeVar("Loop", bound=Callable[..., Any])


def compiled(loop: Loop) -> Loop:
    """Compiled on first use and kept on disk. It releases the interpreter, so threads run it side by side."""
    return cast(Loop, njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(loop))
