"""Threads for jobs that release the interpreter, in place of those that BLAS would start for each product."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, TypeVar

import numpy  # noqa: F401  loads the BLAS that is to be found
import polars as pl
from threadpoolctl import ThreadpoolController

THREADS = min(pl.thread_pool_size(), 4)  # more would only wait for the interpreter
_lock = Lock()
_limits = list[Any]()

Job = TypeVar("Job")
Result = TypeVar("Result")


def in_threads(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    if len(jobs) == 1:
        return [work(jobs[0])]
    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(work, jobs))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On small matrices, BLAS's threads mostly wait for each other. On shared cores, that is four times slower.

    The limit is the whole process's, so it is lifted when the last thread leaves.
    """
    with _lock:
        _limits.append(None if _limits else _controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            if limit := _limits.pop():
                limit.restore_original_limits()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
