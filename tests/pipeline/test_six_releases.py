"""The job on six tiny releases, with the stages called in this process."""

import json
import subprocess
import sys

import polars as pl
import pytest
from projects import Project

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def project(tmp_path_factory, params):
    project = Project.create(tmp_path_factory.mktemp("six") / "project", params, releases=6)
    project.edit(senses={"enabled": False})
    project.run_stages()
    return project


def test_each_release_has_one_version_and_the_newest_challenges(project):
    assert {number: (tags["release"], tags["sample"]) for number, tags in project.versions().items()} == {
        index + 1: (f"r{index}", "0.05") for index in range(6)
    }
    assert project.aliases() == {"challenger": 6}
    assert "@challenger (version 6) answers" in project.run("atomsense predict fever")


def test_models_are_calibrated_on_earlier_pairs_only(project):
    for index in range(6):
        run = next(run for run in project.runs("semantic-groups-training") if run.info.run_name == f"model r{index}")
        assert run.data.params["calibrated_on"] == str([f"r{past} -> r{past + 1}" for past in range(index)])
        tally = pl.read_parquet(project.root / f"models/groups/r{index}/calibration/tally.parquet")
        tested = [pl.read_parquet(project.root / f"reports/pairs/r{i + 1}/predictions.parquet") for i in range(index)]
        assert tally.filter(imitated=False, context=0)["atoms"].sum() == sum(rows["aui"].n_unique() for rows in tested)


def test_the_tables_cover_each_pair_and_their_micro_average(project):
    table = pl.read_csv(project.root / "reports/tables/table4_methods.csv").filter(scored="all", method="atom-hybrid")
    pairs, average = table.filter(pl.col("pair").str.contains("->")), table.filter(pair="micro-average")
    # 40 concepts of two atoms, some of them with a third, and a third for a tenth of the older concepts.
    assert pairs["atoms"].to_list() == [80 + 4 * generation + 20 + 4 * generation for generation in range(1, 6)]
    weighted = (pairs["accuracy"] * pairs["atoms"]).sum() / pairs["atoms"].sum()
    assert average["accuracy"].item() == pytest.approx(weighted, abs=1e-4)
    assert weighted > 0.95


def test_runs_hold_what_a_comparison_needs(project):
    run = next(run for run in project.runs("semantic-groups") if run.info.run_name == "r4 -> r5")
    assert run.data.params["model"] == "models:/semantic-groups/5"
    assert {"waterfall.threshold", "network.learning_rate", "hashes.release", "hashes.test_release"} < {
        *run.data.params
    }
    assert {
        "accuracy/atom-hybrid",
        "mesh_accuracy/network",
        "step_coverage/2 source concept",
        "accuracy/type",
        "delta/accuracy",
    } < {*run.data.metrics}
    assert run.data.tags["mlflow.source.git.commit"] == project.run("git rev-parse HEAD").strip()
    assert "confusion.png" in [file.path for file in project.client.list_artifacts(run.info.run_id)]


def test_suggestions_are_tracked_beside_their_baselines(project):
    run = next(run for run in project.runs("concept-suggestions") if run.info.run_name == "r4 -> r5")
    assert run.data.params["model"] == "models:/semantic-groups/5"
    # An invented atom's source concept gives its concept away.
    assert run.data.metrics["suggest/accuracy"] == run.data.metrics["synonymy and normalised match/accuracy"] == 1
    # So does the number in its name, which only its synonyms share.
    assert run.data.metrics["nearest neighbour/recall_at_1"] == 1


def test_the_pyfunc_answers_as_the_command_line_does(project):
    code = (
        "import mlflow, pandas\n"
        "model = mlflow.pyfunc.load_model('models:/semantic-groups@challenger')\n"
        "answers = model.predict(pandas.DataFrame({'name': ['wild moth']}), {'method': 'network'})\n"
        "print(answers.to_json(orient='records'))"
    )
    (served,) = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=project.root))
    command = ["atomsense", "predict", "wild moth", "--method", "network", "--format", "jsonl"]
    assert json.loads(subprocess.check_output(command, cwd=project.root)) == {"name": "wild moth"} | served
    assert served["predicted_group"] == "LIVB"
