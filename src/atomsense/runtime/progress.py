"""Notices and progress, on stderr."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import TypeVar

SECONDS_BETWEEN_LINES = 10
Batch = TypeVar("Batch", bound=Sized)


def notice(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def steps(subject: str, total: int) -> Callable[[str], None]:
    """A function that announces the next of so many steps."""
    numbers = count(1)
    return lambda step: notice(f"{subject}, step {next(numbers)} of {total}: {step}")


def counted(batches: Iterable[Batch], unit: str) -> Iterator[Batch]:
    """Pass on a stream of unknown length, saying at times how much of it is done."""
    done = 0
    last_line = time.monotonic()
    for batch in batches:
        if done and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            notice(f"{done:,} {unit} done")
        yield batch
        done += len(batch)


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount just done. A terminal gets a bar, a log gets a line at times."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
    task = bar.add_task(label, total=total)
    last_line = time.monotonic()

    def advance(amount: float) -> None:
        nonlocal last_line
        bar.advance(task, amount)
        if bar.disable and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            notice(f"{label}: {bar.tasks[0].percentage:.0f}%")

    bar.start()
    try:
        yield advance
    finally:
        if not bar.disable:  # a disabled bar prints an empty line when it stops
            bar.stop()


notice_once = lru_cache(64)(notice)
