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


def _widened(_: Any, kind: Any) -> Any:
    def convert(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        if kind == types.uint16:
            return builder.fpext(builder.bitcast(arguments[0], ir.HalfType()), ir.FloatType())
        return context.cast(builder, arguments[0], kind, types.float32)

    return types.float32(kind), convert


# In a compiled loop, a number as fp32. Numba has no fp16, so a uint16 stands for the one that has its bits.
widened = cast(Callable[[Any], float], intrinsic(_widened))
