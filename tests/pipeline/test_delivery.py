"""What leaves the project: served models, copied models, the report, and the package itself."""

import json
import os
import shutil
import subprocess
import sys
import urllib.request

import pytest
from projects import REPOSITORY, Project, serving
from selenium import webdriver

import atomsense
from atomsense.api import locate

TERMS = [{"name": "NA", "source": None}, {"name": "blue", "source": "DRUGS"}, {"name": "pale duct", "source": None}]
SPANS = [{"text": "A chill in the marsh.", "start": 2, "end": 7, "candidates": ["BF1", "BF2"]}]
TEXTS = [{"text": "A chill and a cough."}]


def folder_of(project, name):
    source = project.client.get_model_version_by_alias(name, "challenger").source
    return next(project.root.glob(f"mlruns/*/models/{source.removeprefix('models:/')}/artifacts"))


def added(rows, frame):
    return json.loads(frame.iloc[:, len(rows[0]) :].to_json(orient="records"))


@pytest.mark.parametrize("name", ["semantic-groups", "word-senses"])
def test_a_copied_model_serves_offline_with_the_same_answers(finished, tmp_path, monkeypatch, name):
    copy = shutil.copytree(folder_of(finished, name), tmp_path / "copy")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    model = atomsense.load(copy)
    if name == "semantic-groups":
        cases = [(TERMS, added(TERMS, model.predict(TERMS)))]
    else:
        cases = [(SPANS, added(SPANS, model.disambiguate(SPANS))), (TEXTS, model.annotate(TEXTS).to_dict("records"))]
    with serving("mlflow models serve --env-manager local --model-uri copy", tmp_path) as address:
        for rows, expected in cases:
            body, headers = json.dumps({"dataframe_records": rows}).encode(), {"Content-Type": "application/json"}
            with urllib.request.urlopen(urllib.request.Request(f"{address}/invocations", body, headers)) as reply:
                assert json.load(reply)["predictions"] == expected


def test_the_pyfunc_runs_on_its_own_code_and_takes_empty_columns(finished, tmp_path):
    copy = shutil.copytree(folder_of(finished, "semantic-groups"), tmp_path / "copy")
    code = (
        "import mlflow, pandas, sys\n"
        "terms = pandas.DataFrame({'name': ['red acid'], 'hierarchy': [float('nan')], 'source_concept': [7]})\n"
        "print(mlflow.pyfunc.load_model('copy').predict(terms).iloc[0, 0], sys.modules['atomsense'].__file__)"
    )
    group, source = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert group == "CHEM"
    assert "copy/code/atomsense" in source
    assert locate(copy) == copy / "artifacts/model"


@pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and chromedriver on PATH")
def test_the_report_in_a_browser(finished, tmp_path):
    options = webdriver.ChromeOptions()
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", *["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    page = shutil.copy(finished.root / "reports/release.html", tmp_path)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.get(f"file://{page}")
        sections = browser.find_elements("tag name", "section")
        assert [section.get_attribute("id") for section in sections] == (
            [
                "verdict",
                "methods",
                *("fused", "types", "suggestions", "ablation", "audit"),
                "steps",
                "curves",
                "acceptance",
                "worst-groups",
                "worst-sources",
                "senses",
                "drift",
                "quality",
            ]
        )
        assert "semantic-groups version 1 (r0): ready to promote" in sections[0].text
        assert [curve.size["height"] > 100 for curve in browser.find_elements("css selector", ".curves > svg")] == [
            True
        ] * 2
        assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
        assert browser.get_log("browser") == []
        browser.set_window_size(500, 800)
        assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    (run,) = finished.runs("release-reports")
    assert [file.path for file in finished.client.list_artifacts(run.info.run_id)] == ["release.html"]


def test_a_project_made_by_the_installed_package(tmp_path, params, monkeypatch):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--target"]
    subprocess.run([*install, tmp_path / "site", REPOSITORY], check=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    outside = Project(tmp_path)
    assert str(tmp_path / "site") in outside.run("python -c 'import atomsense; print(atomsense.__file__)'")
    outside.run("atomsense init project")
    assert "already has dvc.yaml" in outside.run("atomsense init project", status=1)

    project, corpus = Project(tmp_path / "project"), tmp_path / "corpus.txt"
    corpus.write_text("A text that defines no acronym, and so gives no benchmark.")
    project.edit(encoders=params.encoders.model_dump(), senses={"corpus": str(corpus)}, tuning={"trials": 0})
    project.list_releases(1)
    project.repro()
    assert project.aliases() == project.aliases("word-senses") == {"challenger": 1}
    assert "no labelled cases" in project.run("atomsense promote word-senses", status=1)
    project.run("atomsense promote word-senses --force --reason untested")
    assert project.run("dvc config core.analytics").strip() == "false"
    assert "data" not in project.run("git status --porcelain")
