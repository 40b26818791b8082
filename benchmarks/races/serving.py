"""The served models under 16 clients on loopback, against the same server with a model that only echoes."""

import json
import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path

from races.inputs import abstracts, unseen_terms
from races.timing import Run, memory, show

CLIENTS, SECONDS = 16, 2.5


def http(rules):
    import mlflow

    terms, echo = unseen_terms(rules.scaled(100_000) + 10), rules.scratch / "echo"
    requests = {
        "semantic-groups": [[{"name": name} for name in terms[at : at + 10]] for at in range(0, len(terms) - 9, 10)],
        "word-senses": [[{"text": text}] for text in abstracts()[:10_000]],
    }
    mlflow.pyfunc.save_model(echo, python_model=str(Path(__file__).with_name("echo.py")), pip_requirements=[])
    with _served(echo, rules) as server:
        theirs = {name: _loaded(*server, rows, rules) for name, rows in requests.items()}
    for name, each in (("semantic-groups", "ten terms"), ("word-senses", "one abstract")):
        with _served(f"models:/{name}@{rules.alias}", rules) as server:
            ours = _loaded(*server, requests[name], rules)
        show(f"HTTP requests of {each}, {CLIENTS} clients", ours, "MLflow's server, echoing", theirs[name])


@contextmanager
def _served(uri, rules):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [*f"mlflow models serve --env-manager local --host 127.0.0.1 --port {port}".split(), "--model-uri", uri]
    log = rules.scratch / "server.log"
    with log.open("w") as file:
        server = subprocess.Popen(words, start_new_session=True, stdout=file, stderr=file)
    try:
        while not _listens(port):
            if server.poll() is not None:
                raise SystemExit(f"{uri} could not be served:\n{log.read_text()}")
            time.sleep(0.2)
        yield server.pid, port
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _loaded(process, port, requests, rules):
    """The median round. In a round, each client asks again as soon as it has its answer, for some seconds."""
    bodies = cycle([json.dumps({"dataframe_records": rows}).encode() for rows in requests])

    def client(until):
        answered = 0
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            while not answered or time.perf_counter() < until:
                connection.request("POST", "/invocations", next(bodies), {"Content-Type": "application/json"})
                reply = connection.getresponse()
                body = reply.read()
                assert reply.status == 200, body
                answered += 1
        return answered

    def one_round():
        start = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as clients:
            answered = sum(clients.map(client, [start + SECONDS * rules.size] * CLIENTS))
        return Run(time.perf_counter() - start, memory(process), answered)

    _, *runs = (one_round() for _ in range(rules.runs + 1))
    return sorted(runs, key=lambda run: run.speed)[len(runs) // 2]
