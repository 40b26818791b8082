"""One release, and what can happen to a project after its first run."""

import json
import os
import shutil
import signal
import subprocess
import time

import invented
import polars as pl
import pytest
from projects import ALWAYS_RUN, Project

pytestmark = pytest.mark.slow


def assert_serves(project, versions):
    assert sorted(project.versions()) == list(range(1, versions + 1))
    assert project.aliases() == {"challenger": versions}
    assert "\tDISO\t" in project.run("atomsense predict fever")


def test_a_single_release_reports_validation_figures(finished):
    figures = json.loads((finished.root / "reports/metrics/r0_validation/atom-hybrid.json").read_text())
    assert figures["accuracy"] > 0.9
    assert_serves(finished, 1)


def test_studies_run_when_they_are_asked_for(project):
    project.edit(studies=["ablation", "audit"])
    assert project.repro() == {"studies", "report", *ALWAYS_RUN}
    runs = {run.info.run_name: run for run in project.runs("studies")}
    assert runs["ablation r0"].data.metrics["nothing/as given"] > 0.9
    assert "suspects.xlsx" in [file.path for file in project.client.list_artifacts(runs["audit r0"].info.run_id)]
    assert "pooling over synonyms" in (project.root / "reports/release.html").read_text()


def test_a_new_release_costs_only_its_own_work(project):
    project.list_releases(2)
    own = {f"{stage}@r1" for stage in ("opendata", "ingest", "embed", "fit", "evaluate")}
    of_all = {"validate", "tune", "fit-senses", "evaluate-senses", "studies", "report"}
    assert project.repro() == own | of_all | ALWAYS_RUN


@pytest.mark.parametrize(
    ("off", "registered"),
    [
        ({"groups": {"enabled": False}}, {"word-senses"}),
        ({"groups": {"baselines": False}, "senses": {"enabled": False}}, {"semantic-groups"}),
    ],
)
def test_a_task_or_the_baselines_can_be_switched_off(tmp_path, params, off, registered):
    project = Project.create(tmp_path / "project", params, releases=2)
    project.edit(**off)
    project.run_stages()
    project.run("dvc commit --force")  # which wants every output
    assert {model.name for model in project.client.search_registered_models()} == registered
    assert not list(project.root.glob("models/**/waterfall"))
    assert "atom-hybrid" not in (project.root / "reports/release.html").read_text()


def test_a_renamed_folder(finished, project):
    hidden = finished.root.rename(finished.root.with_name("gone"))
    try:
        assert project.repro() == ALWAYS_RUN
        assert_serves(project, 1)
    finally:
        hidden.rename(finished.root)


def test_a_pull_beside_an_empty_registry(project, tmp_path):
    project.run(f"dvc remote add --default store {tmp_path / 'remote'}")
    project.run("dvc push")
    project.commit()
    project.run(f"git clone --quiet . {tmp_path / 'clone'}")
    clone = Project(tmp_path / "clone")
    clone.run("dvc pull")
    assert clone.repro() == {"report", *ALWAYS_RUN}  # the page is not in DVC's cache
    assert_serves(clone, 1)


def test_a_kill_while_registering(project):
    (project.root / "mlflow.db").unlink()
    shutil.rmtree(project.root / "mlruns")
    running = subprocess.Popen(["dvc", "repro"], cwd=project.root, start_new_session=True)
    while running.poll() is None and not any(project.root.glob("mlruns/*/models/*")):
        time.sleep(0.01)
    os.killpg(running.pid, signal.SIGKILL)
    assert running.wait() == -signal.SIGKILL
    project.repro()
    assert_serves(project, 1)
    assert {run.info.status for run in project.runs("semantic-groups-training")} == {"KILLED", "FINISHED"}


def test_experiments_log_to_the_main_store_and_move_no_alias(project):
    project.run("dvc exp run --queue --name queued --set-param waterfall.threshold=0.8")
    project.run("dvc exp run --run-all")
    project.run("dvc exp run --name direct --set-param fused.ngram_epochs=1")
    assert {"[queued] r0 validation", "[direct] r0 validation"} < {
        r.info.run_name for r in project.runs("semantic-groups")
    }
    assert [tags.get("dvc_experiment") for _, tags in sorted(project.versions().items())] == [None, "queued", "direct"]
    assert project.aliases() == {"challenger": 1}
    assert "reports/" not in project.run("git log --all --name-only")
    assert "\tDISO\t" in project.run("atomsense predict fever --model models:/semantic-groups/2")


def test_a_hard_failure_in_any_release_stops_all_training(tmp_path, params):
    project = Project.create(tmp_path / "project", params, releases=2)
    with (tmp_path / "umls/r1/MRCONSO.RRF").open("a") as file:
        file.write(invented.conso("K1", "A5x0", "twin"))
    output = project.run("dvc repro", status=1)
    assert "No two atoms share an id" in output
    assert "name='twin'" in output
    assert not (project.root / "models/groups/r0").exists()
    assert not (project.root / "models/words").exists()
    (failed,) = (run for run in project.runs("data-quality") if run.info.status == "FAILED")
    assert project.client.list_artifacts(failed.info.run_id, "data_docs")


def test_senses_are_evaluated_from_the_registry_without_the_benchmarks_text(finished):
    runs = {run.info.run_name: run for run in finished.runs("word-senses")}
    assert {f"{method}: acronyms" for method in ("combined", "SIB pagerank", "auto-subset", "chance")} < runs.keys()
    combined = runs["combined: acronyms"].data
    assert combined.params["model"] == "models:/word-senses/1"
    assert {value for key, value in combined.metrics.items() if key.endswith("accuracy")} == {1}
    (learnt_from,) = map(pl.read_parquet, finished.root.glob("models/senses/model/**/documents.parquet"))
    tested = pl.read_parquet(finished.root / "data/benchmarks.parquet")
    assert tested["document"].n_unique() == 40
    assert set(learnt_from["document"]).isdisjoint(tested["document"])
    assert finished.runs("word-senses-training")[0].data.params["documents"] == str(len(learnt_from))
    assert finished.aliases("word-senses") == {"challenger": 1}
    assert "\tBF2\t" in finished.run("atomsense annotate marsh-leaf-chill")
