"""Numba, for the hot loops that arrays cannot express."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

Loop = TypeVar("Loop", bound=Callable[..., Any])


def compiled(loop: Loop) -> Loop:
    """Compiled on first use and kept on disk. It releases the interpreter, so threads run it side by side."""
    return cast(Loop, njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(loop))


def _widened(_: Any, bits: Any) -> Any:
    def convert(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.fpext(builder.bitcast(arguments[0], ir.HalfType()), ir.FloatType())

    return types.float32(types.uint16), convert


# In a compiled loop, the fp32 number that the 16 bits of an fp16 one stand for. Numba has no such type.
widened = cast(Callable[[Any], float], intrinsic(_widened))
