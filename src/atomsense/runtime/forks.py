"""Models that answer in a forked process, such as a worker of Celery or of `nlp.pipe`.

Polars' threads do not survive a fork, and its next call would wait for them for ever. So a process that inherited
polars passes its questions to a fresh one.
"""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from io import BufferedReader, FileIO
from operator import methodcaller
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from atomsense.errors import InputError

VERBS = ("predict", "suggest", "audit", "annotate", "disambiguate")
MODELS_KEPT = 4

Model = TypeVar("Model")
Result = TypeVar("Result")


class _StandIn:
    """Has a model's methods, and runs them in the fresh process."""

    def __init__(self, open_model: Callable[[Path], Any], folder: Path) -> None:
        self.folder = folder
        self._recipe = pickle.dumps(partial(open_model, folder))
        self._load_id = os.urandom(8)  # a folder that is loaded again may hold another model

    def __getattr__(self, method: str) -> Any:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(self._call, method)

    def _call(self, method: str, /, *arguments: Any, **options: Any) -> Any:
        listed = [list(argument) if isinstance(argument, Iterator) else argument for argument in arguments]
        return self.apply(methodcaller(method, *listed, **options))

    def apply(self, work: Callable[[Any], Any]) -> Any:
        return _ask(partial(_answer, self._recipe, self._load_id, Path.cwd(), work))


_stand_ins: WeakKeyDictionary[Any, _StandIn] = WeakKeyDictionary()
_inherited_polars = False
_turn = Lock()


def fork_proof(open_model: Callable[[Path], Model], folder: Path) -> Model:
    """`open_model(folder)`, whose verbs answer whether it is opened before a fork or after."""
    stand_in = _StandIn(open_model, folder.absolute())
    if _inherited_polars:
        return cast(Model, stand_in)
    model = open_model(folder)
    _stand_ins[model] = stand_in
    return model


def applied(work: Callable[[Model], Result], model: Model) -> Result:
    """`work(model)`, for work that uses polars itself. The model is one that `fork_proof` gave."""
    if not _inherited_polars:
        return work(model)
    stand_in = model if isinstance(model, _StandIn) else _stand_ins[model]
    return cast(Result, stand_in.apply(work))


def serve() -> None:
    """What the fresh process does, until the forked one ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    multiprocessing.current_process().daemon = True  # like the worker that it stands for, it starts no more
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing which is printed gets among the replies
    requests = BufferedReader(FileIO(0))
    while requests.peek(1):
        work = pickle.load(requests)
        try:
            pickle.dump(work(), replies)
        except Exception as error:
            pickle.dump(error, replies)
        replies.flush()


def _answer(recipe: bytes, load_id: bytes, cwd: Path, work: Callable[[Any], Any]) -> Any:
    os.chdir(cwd)
    return work(_opened(recipe, load_id))


@lru_cache(MODELS_KEPT)
def _opened(recipe: bytes, _: bytes) -> Any:
    return pickle.loads(recipe)()


def _ask(work: Callable[[], Any]) -> Any:
    request = pickle.dumps(work)
    with _turn:
        process = _fresh_process()
        try:
            process.stdin.write(request)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except BaseException as error:  # after a time limit, say, the late reply must not answer the next question
            _fresh_process.cache_clear()
            process.kill()
            process.wait()
            if isinstance(error, EOFError | BrokenPipeError | pickle.UnpicklingError):
                raise InputError("A worker process was killed, most likely for lack of memory.") from error
            raise
    if isinstance(reply, Exception):
        raise reply
    return reply


@cache
def _fresh_process() -> Any:
    """Not one of multiprocessing's or loky's, which a daemon may not start."""
    command = [sys.executable, "-P", "-c", f"import {__name__} as forks; forks.serve()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


def _after_fork() -> None:
    global _inherited_polars, _turn
    _inherited_polars = "polars" in sys.modules
    _turn = Lock()
    _fresh_process.cache_clear()
    for model, stand_in in _stand_ins.items():
        vars(model).update({verb: getattr(stand_in, verb) for verb in VERBS if hasattr(model, verb)})


os.register_at_fork(after_in_child=_after_fork)
