"""What leaves the project: served models, copied models, the report, and the package itself."""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from bs4 import BeautifulSoup
from projects import REPOSITORY, Project, serving
from selenium import webdriver

import atomsense
from atomsense.pipeline.loading import locate

pytestmark = pytest.mark.slow

TERMS = [{"name": "NA", "source": None}, {"name": "blue", "source": "DRUGS"}, {"name": "", "source": None}]
SPANS = [
    {"text": "A chill in the marsh.", "start": 2, "end": 7, "candidates": ["BF1", "BF2"]},
    {"text": "No such word.", "start": 3, "end": 7, "candidates": None},
]
TEXTS = [{"text": "A chill and no bog fern.", "id": 7}, {"text": "Red salt.", "id": None}]


def folder_of(project, name):
    source = project.client.get_model_version_by_alias(name, "challenger").source
    return next(project.root.glob(f"mlruns/*/models/{source.removeprefix('models:/')}/artifacts"))


def added(rows, frame):
    return json.loads(frame.iloc[:, len(rows[0]) :].to_json(orient="records"))


def post(address, rows, **params):
    """The status and the reply, which must be strict JSON."""
    body = json.dumps({"dataframe_records": rows, "params": params}).encode()
    request = urllib.request.Request(f"{address}/invocations", body, {"Content-Type": "application/json"})
    try:
        with urllib.request.urlopen(request) as reply:
            return reply.status, json.load(reply, parse_constant=pytest.fail)["predictions"]
    except urllib.error.HTTPError as error:
        return error.status, json.load(error)["message"]


@pytest.mark.parametrize("name", ["semantic-groups", "word-senses"])
def test_a_copied_model_serves_offline_with_the_same_answers(finished, tmp_path, monkeypatch, name):
    copy = shutil.copytree(folder_of(finished, name), tmp_path / "copy")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    model = atomsense.load(copy)
    if name == "semantic-groups":
        expected = added(TERMS, model.predict(TERMS))
        respelt = [[{"Name": row["name"], key: row["source"]} for row in TERMS] for key in ("SAB", "Source")]
        cases = [(rows, {}, expected) for rows in (TERMS, *respelt)]
    else:
        cases = [(SPANS, {}, added(SPANS, model.disambiguate(SPANS)))]
        cases += [(TEXTS, asked, added([[]], model.annotate(TEXTS, **asked))) for asked in ({}, {"nested": True})]
        cases += [([{"text": "Nothing here."}], {}, [])]
    with serving("mlflow models serve --env-manager local --model-uri copy", tmp_path) as address:
        with ThreadPoolExecutor(8) as clients:
            replies = list(clients.map(lambda case: post(address, case[0], **case[1]), cases * 8))
        assert replies == [(200, expected) for *_, expected in cases * 8]
        for rows, asked, cause in ((cases[0][0], {"method": "guess"}, "no method 'guess'"), ([{"x": 1}], {}, "column")):
            status, message = post(address, rows, **asked)
            assert status == 400
            assert cause in message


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
        browser.set_window_size(1366, 900)
        browser.get(f"file://{page}")
        sections = browser.find_elements("tag name", "section")
        links = [link.get_attribute("hash")[1:] for link in browser.find_elements("css selector", "nav a")]
        assert ["verdict", *links] == [section.get_attribute("id") for section in sections]
        assert {"gates", "review", "methods", "types", "senses", "baselines", "quality", "words"} <= set(links)
        assert all(len(section.text.splitlines()) > 2 for section in sections)
        assert re.search(r"semantic-groups version \d: ready to promote", sections[0].text)
        assert sections[0].rect["y"] + sections[0].rect["height"] < browser.execute_script("return innerHeight")
        assert [curve.size["height"] > 100 for curve in browser.find_elements("css selector", ".row > svg")] == [
            True
        ] * 3
        assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
        assert browser.get_log("browser") == []
        browser.set_window_size(500, 800)
        assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    (run,) = finished.runs("release-reports")
    assert [file.path for file in finished.client.list_artifacts(run.info.run_id)] == ["release.html"]


def test_the_report_says_what_was_judged_on_what(finished):
    soup = BeautifulSoup((finished.root / "reports/release.html").read_text("utf-8"), "html.parser")
    text = " ".join(soup.get_text().split())
    assert re.search(r"20\d\d-\d\d-\d\d \d\d:\d\d UTC, commit [0-9a-f]{10}\.", text)
    assert re.search(r"Groups: [\d.]+% right, on \d+ atoms of the concepts withheld from r\d", text)
    assert re.search("against champion ?Not measured there is no champion", text)
    assert "Rules made" not in text
    addresses = [link["href"] for link in soup.select("a")]
    assert all(soup.find(id=a[1:]) if a[0] == "#" else (finished.root / "reports" / a).is_file() for a in addresses)


@pytest.mark.parametrize("name", ["semantic-groups", "word-senses"])
def test_mlflows_pages_describe_the_challenger(finished, name):
    client = finished.client
    version = client.get_model_version_by_alias(name, "challenger")
    assert f"--model models:/{name}@champion" in client.get_registered_model(name).description
    assert f'load_model("models:/{name}/{version.version}").predict(' in version.description
    figure = rf"on {version.tags['test_set']}: {float(version.tags['accuracy']):.2%} right.*/runs/{version.run_id}\)"
    assert re.search(figure, version.description)
    logged = client.get_logged_model(version.source.removeprefix("models:/"))
    assert [entry["name"] for entry in json.loads(logged.tags["mlflow.modelVersions"])] == [name]


def test_a_project_made_by_the_installed_package(tmp_path, params, monkeypatch):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--target"]
    subprocess.run([*install, tmp_path / "site", REPOSITORY], check=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    outside = Project(tmp_path)
    assert str(tmp_path / "site") in outside.run("python -c 'import atomsense; print(atomsense.__file__)'")
    outside.run("python -c 'from atomsense.cli import main; main()' init project")
    assert "already has dvc.yaml" in outside.run("atomsense init project", status=1)

    project, corpus = Project(tmp_path / "project"), tmp_path / "corpus.txt"
    corpus.write_text("A text that defines no acronym, and so gives no benchmark.")
    project.shrink(params)
    project.edit(senses={"corpus": str(corpus)})
    project.list_releases(1)
    project.repro()
    assert project.aliases() == project.aliases("word-senses") == {"challenger": 1}
    assert "no labelled cases" in project.run("atomsense promote word-senses", status=1)
    project.run("atomsense promote word-senses --force --reason untested")
    assert project.run("dvc config core.analytics").strip() == "false"
    assert "data" not in project.run("git status --porcelain")
