import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from atomsense import InputError
from atomsense.runtime import cores


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(cores, "PROCESSES", 2)


def processes_of(jobs):
    return list(cores.on_all_cores(range(jobs), lambda _: os.getpid(), lambda _: os.getpid()))


def test_jobs_alternate_between_this_process_and_a_worker_and_stay_in_order():
    expected = [(0, True), (1, False), (2, True), (3, False), (4, True)]
    assert [(job, process == os.getpid()) for job, process in processes_of(5)] == expected


def test_a_worker_of_the_callers_own_starts_no_more(monkeypatch):
    monkeypatch.setattr(multiprocessing, "parent_process", lambda: multiprocessing.Process())
    assert {process for _, process in processes_of(4)} == {os.getpid()}


def test_a_workers_error_arrives_as_it_is():
    def refuse(job):
        raise InputError(f"job {job}")

    with pytest.raises(InputError, match=r"^job 1$"):
        list(cores.on_all_cores(range(2), str, refuse))


def test_a_killed_worker_is_named_and_the_next_call_has_a_new_one(capfd):
    with pytest.raises(InputError, match="worker process was killed"):
        list(cores.on_all_cores(range(4), str, lambda _: os.kill(os.getpid(), signal.SIGKILL)))
    assert len({process for _, process in processes_of(2)}) == 2
    assert "Traceback" not in capfd.readouterr().err


def test_a_daemon_starts_no_workers(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert {process for _, process in processes_of(4)} == {os.getpid()}


def test_a_worker_ends_when_its_parent_is_killed():
    code = """import os, signal, time
from atomsense.runtime import cores
cores.PROCESSES = 2
list(cores.on_all_cores("ab", str, str))
die = lambda _: time.sleep(0.2) or os.kill(os.getpid(), signal.SIGKILL)
list(cores.on_all_cores("ab", die, lambda _: time.sleep(1) or bytes(2**24)))"""
    # This waits until no process holds the output open.
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=40).returncode == -signal.SIGKILL
