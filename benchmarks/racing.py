"""Time a piece of work in a process of its own, so that its peak memory is its own too."""

import multiprocessing
import os
import re
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float
    result: object = None  # of a command, its seconds of processor time

    def __str__(self):
        return f"{self.seconds:.4g} s, {self.gigabytes:.1f} GB"


def alone(contender, *arguments):
    """`contender` prepares, untimed, and returns the function to time. Both run in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_timed, contender, arguments).result()


def command(*words, **options):
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, words)), **{"stdout": subprocess.DEVNULL} | options)
    peak = 0
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        peak = max(peak, memory(process.pid))
        time.sleep(0.02)
    before = sum(os.times()[2:4])
    if process.wait():
        raise SystemExit(f"{words} failed")
    return Run(time.perf_counter() - start, peak, sum(os.times()[2:4]) - before)


def memory(process, kind="RssAnon"):
    """By default without the pages of mapped files, which the system takes back whenever it needs them."""
    found = re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 / 1e9 if found else 0


def show(work, baseline, ours, theirs):
    print(f"| {work} | {baseline} | {ours} | {theirs} | {theirs.seconds / ours.seconds:.1f}x |", flush=True)


def _timed(contender, arguments):
    work = contender(*arguments)
    start = time.perf_counter()
    result = work()
    return Run(time.perf_counter() - start, memory("self", "VmHWM"), result)
