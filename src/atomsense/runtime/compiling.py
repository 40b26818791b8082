"""Numba, for the hot loops that arrays cannot express."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import config, njit, types
from numba.extending import intrinsic

from atomsense.runtime.locations import NothingWritable, first_writable, is_writable, user_caches

Loop = TypeVar("Loop", bound=Callable[..., Any])

# Numba keeps its work beside the code or in the home folder, and a container may allow neither.
if not os.environ.get("NUMBA_CACHE_DIR") and not is_writable(Path(__file__).with_name("__pycache__")):
    with suppress(NothingWritable):
        config.CACHE_DIR = str(first_writable(user_caches()) / "compiled")  # type: ignore[attr-defined]


def compiled(loop: Loop) -> Loop:
    """Compiled on first use and kept on disk. It releases the interpreter, so threads run it side by side."""
    dispatcher: Any = njit(nogil=True, fastmath=True, error_model="numpy")(loop)
    with suppress(RuntimeError):  # where nothing can be written, each process compiles for itself
        dispatcher.enable_caching()
    return cast(Loop, dispatcher)


def _widened(_: Any, bits: Any) -> Any:
    def convert(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.fpext(builder.bitcast(arguments[0], ir.HalfType()), ir.FloatType())

    return types.float32(types.uint16), convert


# In a compiled loop, the fp32 number that the 16 bits of an fp16 one stand for. Numba has no such type.
widened = cast(Callable[[Any], float], intrinsic(_widened))
