"""Run jobs here, or on a Ray cluster. The code that does a job is the same in both places."""

import logging
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from atomsense.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")


def spread(
    prepare: Callable[[], Callable[[Job], Iterable[Result]]], jobs: Sequence[Job], address: str | None
) -> Iterator[Result]:
    """The results of all jobs, in order. Each worker calls `prepare` once, for the function that does a job.

    Workers must see the files that jobs name under the same absolute paths. Ray repeats the jobs of one that dies.
    """
    if not jobs:
        return
    if address is None:
        work = prepare()
        yield from (result for job in jobs for result in work(job))
        return
    ray = _connect(address)
    # Pickles only travel between this run's processes, and are never stored.
    rows = ray.data.from_items([{"job": pickle.dumps(job)} for job in jobs], override_num_blocks=len(jobs))
    done = rows.map_batches(
        _Worker,
        fn_constructor_args=(prepare,),
        batch_size=None,
        compute=ray.data.ActorPoolStrategy(size=min(len(jobs), workers(address)), max_tasks_in_flight_per_actor=1),
        num_cpus=1,
        num_gpus=int("GPU" in ray.cluster_resources()),
    )
    for batch in done.iter_batches(batch_size=None):
        for result in map(pickle.loads, batch["result"]):
            if isinstance(result, InputError | OSError):
                raise result
            yield result


def workers(address: str | None) -> int:
    """One for each GPU of the cluster, or else for each core."""
    if address is None:
        return 1
    resources = _connect(address).cluster_resources()
    return max(1, int(resources.get("GPU") or resources.get("CPU", 1)))


class _Worker:
    def __init__(self, prepare: Callable[[], Callable[[Any], Iterable[Any]]]) -> None:
        self._prepare = prepare
        self._work: Callable[[Any], Iterable[Any]] | None = None

    def __call__(self, batch: dict[str, Any]) -> Iterator[dict[str, list[bytes]]]:
        try:
            self._work = self._work or self._prepare()
            for job in map(pickle.loads, batch["job"]):
                yield from ({"result": [pickle.dumps(result)]} for result in self._work(job))
        except (InputError, OSError) as error:  # the user's to mend, so it must arrive without Ray's traceback
            yield {"result": [pickle.dumps(error)]}


def _connect(address: str) -> Any:
    try:
        import ray
    except ImportError as error:
        raise InputError("cluster.address is set, which needs Ray: pip install 'atomsense[ray]'.") from error
    if not ray.is_initialized():
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"cluster.address: no Ray cluster answers at {address}. {error}") from error
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
    return ray
