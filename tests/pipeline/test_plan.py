"""What makes a stage run again."""

import shutil

import pytest
from projects import REPOSITORY, Project
from ruamel.yaml import YAML

from atomsense.pipeline.stages import STAGES, plan


@pytest.fixture
def planned(tmp_path, params):
    project = Project.create(tmp_path / "project", params, releases=1)

    def read():
        project.run("atomsense stage plan")
        folder = project.root / "data/plan"
        return {
            file.relative_to(folder).parts[0].removesuffix(".json"): file.read_text() for file in folder.rglob("*.json")
        }

    before = read()
    return project, lambda: {stage for stage, text in read().items() if text != before[stage]}


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ({"waterfall": {"threshold": 0.9}}, {"fit"}),
        ({"fused": {"ngram_epochs": 2}}, {"tune", "fit", "studies"}),
        ({"senses": {"min_confidence": 0.4}}, {"fit-senses", "evaluate-senses"}),
        ({"gates": {"min_drop": 0.01}}, {"report"}),
        ({"cluster": {"address": "auto"}}, set()),
    ],
)
def test_a_setting_changes_the_plan_of_the_stages_that_read_it(planned, change, stages):
    project, changed = planned
    project.edit(**change)
    assert changed() == stages


def test_a_file_that_a_setting_names_changes_the_plan(tmp_path, params):
    project, terms = Project.create(tmp_path / "project", params, releases=1), tmp_path / "terms.csv"
    project.edit(releases={"r0": {"source": str(tmp_path / "umls/r0"), "previous": "none", "add": [str(terms)]}})
    plans = set()
    for name in ("gout", "goat"):
        terms.write_text(f"name,concept\n{name},K1\n")
        project.run("atomsense stage plan")
        plans.add((project.root / "data/plan/ingest/r0.json").read_text())
    assert len(plans) == 2


@pytest.mark.parametrize(
    ("file", "reached", "spared"),
    [
        ("text/hashing.py", {"embed", "fit", "evaluate"}, set()),
        ("text/draws.py", {"ingest", "fit"}, set()),
        ("groups/fused/ngrams.py", {"tune", "fit"}, {"validate"}),
        ("pipeline/report/templates/release.html", {"report"}, {"fit", "ingest"}),
        ("assertions/cues.toml", {"evaluate-senses"}, {"ingest", "encoders", "embed", "names", "tune", "fit"}),
        ("opendata/type_rules.tsv", {"opendata"}, {"fit"}),
    ],
)
def test_a_change_of_code_reaches_the_stages_that_run_it(tmp_path, monkeypatch, file, reached, spared):
    def digests(package):
        monkeypatch.setattr(plan, "PACKAGE", package)
        return {name: plan.code_digest(f"pipeline.stages.{stage.module}") for name, stage in STAGES.items()}

    package = shutil.copytree(plan.PACKAGE, tmp_path / "atomsense", ignore=shutil.ignore_patterns("__pycache__"))
    with (package / file).open("a") as source:
        source.write("\n")
    before, after = digests(plan.PACKAGE), digests(package)
    changed = {name for name in STAGES if before[name] != after[name]}
    assert reached <= changed
    assert not spared & changed


@pytest.mark.parametrize("format", ["format2", "format3"])
def test_the_settings_of_earlier_releases_run_unchanged(planned, format):
    project, _ = planned
    shutil.copy(REPOSITORY / "tests/stored" / format / "params.yaml", project.root)
    project.run("atomsense stage plan")
    assert (project.root / "data/plan/ingest/open2021.json").exists()


def test_every_stage_depends_on_its_plan():
    stages = YAML(typ="safe").load(REPOSITORY / "dvc.yaml")["stages"]
    assert stages.keys() == STAGES.keys()
    for name, entry in stages.items():
        stage = entry.get("do", entry)
        assert stage.get("always_changed") or stage["deps"][0].startswith(f"data/plan/{name}")


def test_an_earlier_project_upgrades_with_one_command(tmp_path, cli):
    assert "git commit" in cli("init", tmp_path).stderr
    (tmp_path / "dvc.yaml").write_text("stages: {start: {cmd: atomsense stage start}}\n")
    (tmp_path / ".gitignore").write_text("/mine\n")
    (tmp_path / "params.yaml").write_text("sample: 1\n")
    assert "init --upgrade" in cli("stage", "start", cwd=tmp_path, status=1).stderr
    cli("init", "--upgrade", tmp_path)
    assert (tmp_path / "dvc.yaml").read_text() == (REPOSITORY / "dvc.yaml").read_text()
    assert "stage start" in next(tmp_path.glob("*.old")).read_text()
    assert {"/mine", "/data/", "*"} < set((tmp_path / ".gitignore").read_text().splitlines())
    assert (tmp_path / "params.yaml").read_text() == "sample: 1\n"
