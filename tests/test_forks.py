"""Workers that are forked, and are daemons, as Celery's are."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent / "stored/format3"
TASKS = f"""
import os
import atomsense
from celery import Celery

folders = dict(data_folder_in="queue", data_folder_out="queue", control_folder="queue")
app = Celery("tasks", broker="filesystem://", backend=f"file://{{os.getcwd()}}/results")
app.conf.broker_transport_options = folders
early = atomsense.load("{STORED}/senses") if os.environ.get("LOAD_EARLY") else None

@app.task
def count_mentions(texts):
    model = early or atomsense.load("{STORED}/senses")
    return len(model.annotate(["No blue fever. " + "So it goes. " * 200] * texts))
"""


def run(code, **options):
    return subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120, **options).splitlines()


@pytest.mark.parametrize("load_early", ["", "yes"])
def test_a_large_annotate_in_a_celery_worker(tmp_path, monkeypatch, load_early):
    (tmp_path / "tasks.py").write_text(TASKS)
    (tmp_path / "queue").mkdir()
    (tmp_path / "results").mkdir()
    monkeypatch.setenv("LOAD_EARLY", load_early)
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")
    command = "-m celery --app tasks worker --concurrency 1 --without-mingle --without-gossip"
    with subprocess.Popen([sys.executable, *command.split()], cwd=tmp_path) as worker:
        try:
            asked = run("import tasks; print(tasks.count_mentions.delay(2000).get(90))", cwd=tmp_path)
        finally:
            worker.terminate()
    assert asked == ["2000"]


def test_a_forked_process_gets_the_answers_and_errors_of_its_parent_and_the_cause_of_a_kill():
    code = f"""
import multiprocessing
import atomsense
from atomsense.runtime import forks

def report(work):
    try:
        print(work(), flush=True)
    except atomsense.InputError as error:
        print(error, flush=True)

def ask():
    report(lambda: groups.predict(iter(["red acid"])).to_dict("records"))
    report(lambda: atomsense.load("{STORED}/senses").annotate("No blue fever.").to_dict("records"))
    report(lambda: groups.predict(["red acid"], method="guess"))

def ask_around_a_kill():
    ask()
    forks._fresh_process().kill()
    report(lambda: groups.predict(["red acid"]))
    ask()

groups = atomsense.load("{STORED}/groups")
ask()
child = multiprocessing.get_context("fork").Process(target=ask_around_a_kill, daemon=True)
child.start()
child.join(90)
"""
    lines = run(code)
    parents = lines[:3]
    assert ["CHEM" in parents[0], "BF1" in parents[1], "no method 'guess'" in parents[2]] == [True] * 3
    assert lines[3:] == [*parents, "A worker process was killed, most likely for lack of memory.", *parents]
