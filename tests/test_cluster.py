"""On a real Ray cluster of two nodes, which listens on loopback only."""

import os
import signal
from contextlib import nullcontext

import invented
import numpy as np
import polars as pl
import pytest
from searches import quadrants

import atomsense
from atomsense import InputError
from atomsense.encoders import store
from atomsense.encoders.encoders import Encoders
from atomsense.learning.tuning import tune
from atomsense.runtime.cluster import spread, workers

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    home = tmp_path_factory.mktemp("ray")
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # or Ray's head asks the clouds' metadata services
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray's switch for loopback, on any system
        ray = pytest.importorskip("ray")
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "object_store_memory": 200_000_000}
        cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        try:
            cluster.add_node(**node)
            assert cluster.address.startswith("127.0.0.1:")
            yield cluster.address
        finally:
            ray.shutdown()
            cluster.shutdown()


def test_results_come_whole_and_in_order_when_a_worker_is_killed(address, tmp_path):
    def work(job):
        import ray

        yield job, ray.get_runtime_context().get_node_id()
        if job == 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        yield -job, ray.get_runtime_context().get_node_id()

    results, nodes = zip(*spread(lambda: work, range(1, 13), address), strict=True)
    assert (tmp_path / "killed").exists()
    assert list(results) == [sign * job for job in range(1, 13) for sign in (1, -1)]
    assert len(set(nodes)) == workers(address) == 2


def test_a_users_error_arrives_as_it_was_raised(address):
    def work(_):
        raise InputError("a.txt: is bad.")

    with pytest.raises(InputError, match=r"^a.txt: is bad.$"):
        list(spread(lambda: work, [1], address))


def test_embeddings_are_those_of_one_machine(address, model_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SHARD_TEXTS", 40)
    names = pl.Series([f"{one} {other}" for one in invented.ADJECTIVES for other in invented.VOCABULARY])
    here, there = (
        Encoders(model_folder, cluster=cluster).transformer.through(tmp_path / str(bool(cluster)), names, "")[:]
        for cluster in (None, address)
    )
    assert np.array_equal(here, there)


def test_annotations_are_those_of_one_machine(address, params, corpus, cli, tmp_path):
    atomsense.train(invented.release(tmp_path / "rrf", 0), tmp_path / "model", params=params, task="senses")
    (tmp_path / "texts").mkdir()
    for number, line in enumerate(corpus.read_text().splitlines()[:6]):
        (tmp_path / f"texts/{number}.txt").write_text(f"A chill. {line}" + " " * 400_000)
    (tmp_path / "cluster.yaml").write_text(f"cluster: {{address: '{address}'}}")
    command = "annotate", "--input", tmp_path / "texts", "--model", tmp_path / "model"
    here = cli(*command).stdout
    assert here.count("chill") >= 6
    assert cli(*command, "--params", tmp_path / "cluster.yaml").stdout == here


def test_trials_run_side_by_side_on_one_study(address, tmp_path):
    def run(cluster):
        seen = {}

        def observe(number, values):
            return nullcontext(lambda figures, epoch: seen.update({(number, epoch): (values, figures["loss"])}))

        return tune(quadrants(), 2, 0, tmp_path / f"{bool(cluster)}.log", observe, cluster), seen

    (best_here, here), (best_there, there) = run(None), run(address)
    assert there.keys() == here.keys()
    assert [values for values, _ in there.values()] == [values for values, _ in here.values()]
    assert [loss for _, loss in there.values()] == pytest.approx([loss for _, loss in here.values()], rel=0.02)
    assert best_there.score == pytest.approx(best_here.score, abs=0.02)
