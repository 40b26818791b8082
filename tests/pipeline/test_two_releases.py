"""One real `dvc repro` of the whole job, on two tiny releases."""

import json

import pytest
from projects import ALWAYS_RUN, Project

from atomsense.pipeline.tracking.artifacts import WORTH_SHARING


@pytest.fixture(scope="module")
def project(tmp_path_factory, params):
    project = Project.create(tmp_path_factory.mktemp("two") / "project", params, releases=2)
    project.edit(tuning={"fused_trials": 2, "suggest_trials": 2, "trials": 3})
    project.repro()
    return project


def test_both_models_answer_from_the_registry(project):
    assert (project.aliases(), project.aliases("word-senses")) == ({"challenger": 2}, {"challenger": 1})
    answer = project.run("atomsense predict fever")
    assert "@challenger (version 2) answers" in answer
    assert "\tDISO\t" in answer
    assert "\tBF2\t" in project.run("atomsense annotate 'Spores of a bog fern.'")


def test_a_second_run_only_looks_at_the_plan_and_the_registry(project):
    before = len(project.runs("semantic-groups-training"))
    assert project.repro() == ALWAYS_RUN
    assert len(project.runs("semantic-groups-training")) == before


@pytest.mark.parametrize(("section", "trials"), [("fused", 2), ("suggest", 2), ("network", 3)])
def test_the_best_trial_is_marked_and_its_values_are_trained_with(project, section, trials):
    runs = project.runs("semantic-groups-training")
    (parent,) = (run for run in runs if run.info.run_name == f"tune {section} r0")
    tried = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    (best,) = (run for run in tried if "best" in run.data.tags)
    fitted = next(run for run in runs if run.info.run_name == "fit r1")
    assert len(tried) == trials
    assert best.data.params.items() <= fitted.data.params.items()
    assert not best.data.params.keys() & parent.data.params.keys()


def test_each_name_encoder_is_a_run(project):
    runs = {run.info.run_name: run for run in project.runs("semantic-groups-training")}
    assert "loss" in runs["names r0"].data.metrics.keys() & runs["names r1"].data.metrics.keys()


def test_dvc_shows_metrics_and_plots(project):
    assert "reports/metrics/r0_to_r1/atom-hybrid.json" in project.run("dvc metrics show")
    plots = json.loads(project.run("dvc plots show --json"))
    assert "errors" not in plots
    assert len(plots["data"]) >= 4


def test_git_sees_no_data(project):
    changed = {line.split()[-1] for line in project.run("git status --porcelain").splitlines()}
    assert changed == {"dvc.lock", "params.yaml"}


def test_the_project_its_cache_and_its_registry_keep_one_copy_of_a_large_file(project):
    stored = {file.stat().st_ino for file in (project.root / ".dvc/cache").rglob("*")}
    for folder in ("models", "mlruns"):
        large = [file for file in (project.root / folder).rglob("*.npy") if file.stat().st_size >= WORTH_SHARING]
        assert large
        assert {file.stat().st_ino for file in large} <= stored
