"""Time `predict` on 1, 1,000 and 1,000,000 terms, and the served model under 16 clients. Run it after `dvc repro`.

python benchmarks/serving.py [SIZE...]
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from racing import command, memory

import atomsense  # noqa: F401  switches MLflow's telemetry off

CLIENTS, ROUNDS, REQUESTS, TERMS_IN_REQUEST = 16, 4, 160, 10


def predicting(terms, sizes):
    with tempfile.TemporaryDirectory() as scratch:
        for size in sizes:
            terms.head(size).write_csv(file := Path(scratch, "terms.csv"))
            run = command("atomsense", "predict", "--input", file, "--out", Path(scratch, "answers.tsv"))
            print(f"| `predict`, terms: {size:,} | {run} |", flush=True)


def serving(terms):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = "mlflow models serve --env-manager local --model-uri models:/semantic-groups@challenger --host 127.0.0.1"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen([*words.split(), "--port", str(port)], start_new_session=True, **quiet)

    def ask(number):
        rows = terms.slice(number * TERMS_IN_REQUEST, TERMS_IN_REQUEST).to_dicts()
        body, start = json.dumps({"dataframe_records": rows}).encode(), time.perf_counter()
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/invocations", body, {"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(request) as reply:
            assert len(json.load(reply)["predictions"]) == len(rows)
        return time.perf_counter() - start

    try:
        while server.poll() is None:
            with suppress(OSError):
                ask(0)
                break
            time.sleep(1)
        for first in range(0, ROUNDS * REQUESTS, REQUESTS):
            with ThreadPoolExecutor(CLIENTS) as clients:
                start, waits = time.perf_counter(), list(clients.map(ask, range(first, first + REQUESTS)))
            rate = REQUESTS / (time.perf_counter() - start)
            used = max(memory(child.pid) for child in psutil.Process(server.pid).children(recursive=True))
            print(f"| HTTP | {rate:.1f} requests a second, median {np.median(waits):.2f} s, {used:.2f} GB |")
    finally:
        os.killpg(server.pid, signal.SIGKILL)


if __name__ == "__main__":
    atoms = pl.read_parquet("data/releases/open2024/atoms.parquet", columns=["name", "source", "source_concept"])
    shuffled = atoms.sample(fraction=1, shuffle=True, seed=0)
    predicting(shuffled, [int(size) for size in sys.argv[1:]] or [1, 1_000, 1_000_000])
    serving(shuffled)
