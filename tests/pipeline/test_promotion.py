"""The release cycle of docs/promotion.md, and the ways in which a promotion is refused."""

import json
import random
import re
import shutil
import subprocess

import invented
from projects import LOOKS_AT_THE_REGISTRY, REPOSITORY, Project, serving


def gate(output, name):
    return re.search(rf"^{name} +(pass|FAIL)", output, re.MULTILINE)[1]


def shuffle_types(release, chosen):
    """Among the first 240 concepts."""
    rows = [row.split("|", 1) for row in (release / "MRSTY.RRF").read_text().splitlines(keepends=True)]
    older = [row for number, row in enumerate(rows[:240]) if chosen(number)]
    for row, label in zip(older, random.Random(0).sample([label for _, label in older], len(older)), strict=True):
        row[1] = label
    (release / "MRSTY.RRF").write_text("".join(map("|".join, rows)))


def test_the_readmes_commands(project):
    first_block = re.search(r"```sh\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)[1]
    commands = [line.partition(" #")[0] for line in first_block.splitlines() if line.startswith("atomsense ")]
    assert len(commands) >= 3
    for command in commands:
        project.run(command.replace("open2024", "r0"))
    assert project.aliases()["champion"] == project.aliases("word-senses")["champion"] == 1
    assert "@challenger" not in project.run("atomsense predict fever")


def test_a_release_cycle(project, tmp_path):
    assert "no champion to compare with" in project.run("atomsense promote")
    assert "no champion before" in project.run("atomsense rollback", status=1)
    project.list_releases(2)
    assert not {stage for stage in project.repro() if stage.endswith("r0") or stage in ("words", "tune")}
    assert project.aliases() == {"champion": 1, "challenger": 2}

    preview = project.run("atomsense promote --dry-run")
    assert "judged through its recipe's version 1 (r0) on the new atoms of r1" in preview
    assert project.aliases()["champion"] == 1
    assert "verdict" not in project.versions()[2]
    project.run("atomsense promote")
    assert "semantic-groups\t2\tchallenger champion\tr1" in project.run("atomsense models")
    assert len(json.loads(project.versions()[2]["verdict_gates"])) == 6
    project.run("atomsense rollback")
    assert project.aliases() == {"champion": 1, "challenger": 2}

    # A worse recipe on the same release: the earlier model, which stands in for it, learns from shuffled labels.
    project.run("atomsense promote")
    shuffle_types(invented.release(tmp_path / "umls/r0", 0), lambda number: True)
    listed = {"r0": "none", "r1": "r0"}.items()
    project.edit(releases={name: {"source": str(tmp_path / "umls" / name), "previous": last} for name, last in listed})
    project.repro()
    refusal = project.run("atomsense promote", status=1)
    assert "version 3 (r0) was compared with version 1 (r0)" in refusal
    assert [gate(refusal, name) for name in ("data", "accuracy", "against champion")] == ["pass", "FAIL", "FAIL"]
    assert (project.aliases()["champion"], project.versions()[4]["verdict"]) == (2, "refused")
    assert "do not promote" in (project.root / "reports/release.html").read_text()

    assert "go together" in project.run("atomsense promote --force", status=1)
    project.run("atomsense promote --force --reason 'a drill'")
    assert [project.versions()[4][tag] for tag in ("verdict", "force_reason")] == ["forced", "a drill"]
    for expected in (2, 1):
        project.run("atomsense rollback")
        assert project.aliases()["champion"] == expected


def test_a_changed_parameter_reruns_only_what_depends_on_it(project):
    project.run("atomsense promote")
    project.edit(waterfall={"threshold": 0.9})
    assert project.repro() == {"waterfall@r0", "calibrate@r0", "report", "release-report", *LOOKS_AT_THE_REGISTRY}
    racing = [subprocess.Popen(["atomsense", "promote"], cwd=project.root) for _ in range(2)]
    assert 0 in [promotion.wait() for promotion in racing]
    assert "on the atoms that both recipes held out" in project.versions()[2]["verdict_compared"]
    assert (project.aliases()["champion"], project.versions()[2]["earlier_champions"]) == (2, "[1]")


def test_a_refit_on_shuffled_labels_is_refused(project, tmp_path):
    """Only the older concepts are shuffled, so the recipe still does well on the last pair's new concepts."""
    project.list_releases(2)
    shuffle_types(tmp_path / "umls/r1", lambda number: number % 10)
    project.repro()
    refusal = project.run("atomsense promote", status=1)
    assert (gate(refusal, "accuracy"), gate(refusal, "own validation")) == ("pass", "FAIL")
    assert "champion" not in project.aliases()


def test_a_damaged_artifact_cannot_even_be_forced(project):
    project.run("atomsense models")
    (weights,) = project.root.glob("mlruns/**/network/weights.safetensors")
    weights.write_bytes(weights.read_bytes()[:500])
    assert gate(project.run("atomsense promote --force --reason urgent", status=1), "artifact") == "FAIL"
    assert "champion" not in project.aliases()


def test_against_a_real_server(project, tmp_path, monkeypatch):
    (project.root / "mlflow.db").unlink()
    shutil.rmtree(project.root / "mlruns")
    with serving("mlflow server --backend-store-uri sqlite:///server.db", tmp_path) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        assert project.repro() == LOOKS_AT_THE_REGISTRY
        elsewhere = Project(tmp_path)
        elsewhere.run(f"atomsense promote --params '{project.root}/params.yaml'")
        assert "semantic-groups\t1\tchallenger champion" in elsewhere.run("atomsense models")
        assert "\tDISO\t" in elsewhere.run("atomsense predict fever")
    assert not (project.root / "mlflow.db").exists()
