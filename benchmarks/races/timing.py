"""The rules of a race: a process for each contender, the same warm-up, and the median of the runs. Needs Linux."""

import multiprocessing
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import median
from threading import Thread

import psutil

NEWEST, RRF, MINILM = Path("data/releases/open2026"), Path("data/open/open2026"), Path("models/encoder")
SPAWN = multiprocessing.get_context("spawn")
CORES = len(os.sched_getaffinity(0))
TIMED = "import sys; sys.path.insert(0, sys.argv[1]); from races.timing import _timed; _timed(sys.argv[2])"


@dataclass(frozen=True)
class Rules:
    scratch: Path
    runs: int = 3
    size: float = 1.0
    alias: str = "challenger"

    def scaled(self, count):
        return max(2, round(count * self.size))

    def rounds(self, items, count, warm_up):
        """The warm-up's items, and then fresh ones for each run, so that no side gains by remembering answers."""
        count, warm_up = self.scaled(count), self.scaled(warm_up)
        share = (len(items) - warm_up) // self.runs
        assert count <= share, "too few items for so many runs"
        return [items[:warm_up], *(items[warm_up + run * share :][:count] for run in range(self.runs))]


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float
    items: int = 0  # if given, contenders are compared by their rates
    result: object = None

    @property
    def speed(self):
        return (self.items or 1) / self.seconds

    def __str__(self):
        pace = f"{self.speed:,.0f} a second" if self.items else f"{self.seconds:.3g} s"
        return f"{pace}, {self.gigabytes:.1f} GB"


def show(work, ours, baseline="", theirs=None):
    ratio = f"{ours.speed / theirs.speed:.3g}x" if theirs else ""
    print(f"| {work} | {ours} | {baseline} | {theirs or ''} | {ratio} |", flush=True)


def alone(contender, *workloads, rate=True):
    """Time `contender()`, a function of one round, in a new process. A workload is a warm-up and the timed rounds."""
    # A program of its own, as a user's is. In a worker of multiprocessing, `annotate` would keep to one core.
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "race")
        file.write_bytes(pickle.dumps((contender, workloads, rate)))
        subprocess.run([sys.executable, "-P", "-c", TIMED, Path(__file__).parents[1], file], check=True)
        runs = pickle.loads(file.read_bytes())
    return runs if len(runs) > 1 else runs[0]


def on_each_core(contender):
    """A contender that has one thread, run as one process for each core."""
    pool = SPAWN.Pool(CORES, _prepare, [contender])
    return lambda items: list(chain(*pool.map(_work, [items[core::CORES] for core in range(CORES)], 1)))


def commands(*rounds, **options):
    """Time whole commands. The first is the warm-up."""
    runs = [command(*words, **options) for words in rounds][1:]
    return Run(median(run.seconds for run in runs), max(run.gigabytes for run in runs))


def command(*words, **options):
    """Its result is its seconds of processor time. A promotion that the gates refuse has run in full, and counts."""
    peaks, before, start = [0], sum(os.times()[2:4]), time.perf_counter()
    process = subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)

    def watch():
        while process.returncode is None:
            peaks.append(memory(process.pid))
            time.sleep(0.1)

    Thread(target=watch).start()
    output, errors = process.communicate()
    if process.returncode and b"Would be refused" not in output:
        raise SystemExit(f"{' '.join(map(str, words))} failed:\n{errors.decode()}")
    return Run(time.perf_counter() - start, max(peaks), result=sum(os.times()[2:4]) - before)


def memory(process, kind="RssAnon"):
    """Gigabytes of a process and its children. By default without mapped files, which the system can take back."""
    kilobytes = 0
    with suppress(psutil.Error, OSError):
        for member in (process, *(child.pid for child in psutil.Process(process).children(recursive=True))):
            kilobytes += sum(map(int, re.findall(rf"{kind}:\s+(\d+)", Path(f"/proc/{member}/status").read_text())))
    return kilobytes * 1024 / 1e9


def _timed(file):
    """The runs replace the race in its file."""
    contender, workloads, rate = pickle.loads(Path(file).read_bytes())
    work, runs = contender(), []
    for warm_up, *rounds in workloads:
        work(warm_up)
        seconds = []
        for items in rounds:
            start = time.perf_counter()
            result = work(items)
            seconds.append(time.perf_counter() - start)
        runs.append(Run(median(seconds), memory(os.getpid(), "VmHWM"), len(items) if rate else 0, result))
    Path(file).write_bytes(pickle.dumps(runs))


def _prepare(contender):
    global _prepared
    _prepared = contender()


def _work(items):
    return _prepared(items)
