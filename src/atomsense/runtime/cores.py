"""Share jobs that hold the interpreter between this process and one more for each further core."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from functools import cache, partial
from itertools import islice
from threading import Thread
from typing import TypeVar, cast

import polars as pl

from atomsense.errors import InputError

PROCESSES = min(pl.thread_pool_size(), 8)  # each has its own copy of a model's caches
IDLE_SECONDS = 60
# A worker's caches are bounded, but loky would take their growth for a leak.
WORKER_ENVIRONMENT = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"}

Job = TypeVar("Job")
Result = TypeVar("Result")


def on_all_cores(
    jobs: Iterable[Job], here: Callable[[Job], Result], there: Callable[[Job], Result]
) -> Iterator[tuple[Job, Result]]:
    """Each job with its result, in order. `there` does in a worker what `here` does. A single job starts no worker."""
    waiting = iter(jobs)
    while turn := list(islice(waiting, 1 if _is_a_worker() else PROCESSES)):
        try:
            shared = [_started(job, here, there) for job in turn[1:]]
            yield turn[0], here(turn[0])
            yield from ((job, result()) for job, result in zip(turn[1:], shared, strict=True))
        except BrokenExecutor as error:
            raise InputError(
                "A worker process was killed, most likely for lack of memory. "
                "Free some, or set POLARS_MAX_THREADS=1 to work in a single process."
            ) from error


def _is_a_worker() -> bool:
    """The caller's own workers fill the cores already. Celery's have no parent, but are daemons."""
    return multiprocessing.parent_process() is not None or multiprocessing.current_process().daemon


def _started(job: Job, here: Callable[[Job], Result], there: Callable[[Job], Result]) -> Callable[[], Result]:
    """A function that gives the job's result."""
    try:
        return _workers().submit(_in_worker, os.getpid(), there, job).result
    except (OSError, NotImplementedError):  # without shared memory, as on AWS Lambda, there can be no workers
        return partial(here, job)


def _workers() -> Executor:
    """Unlike multiprocessing's, these neither fork a process that has threads nor run the user's script again."""
    from loky import get_reusable_executor

    ignoring = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    return cast(
        Executor, get_reusable_executor(PROCESSES - 1, timeout=IDLE_SECONDS, env=WORKER_ENVIRONMENT, **ignoring)
    )


def _in_worker(parent: int, work: Callable[[Job], Result], job: Job) -> Result:
    _end_with(parent)
    return work(job)


@cache
def _end_with(parent: int) -> None:
    """A worker whose parent was killed would wait for ever to hand over its result."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    Thread(target=watch, daemon=True).start()
