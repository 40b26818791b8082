"""The examples of the README and the docs work as they are written, on a tiny project."""

import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack, chdir
from pathlib import Path

import invented
import openpyxl
import pytest
import typer
from projects import REPOSITORY, Project, serving
from ruamel.yaml import YAML

from atomsense.cli import app
from atomsense.params import Params

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
ONTOLOGY = "[Term]\nid: HP:1\nname: Fever\n\n[Term]\nid: HP:2\nname: High fever\nis_a: HP:1\n"
NOTE = "No chill in the marsh, but blue fever."
FILES = {
    "hp.obo": ONTOLOGY,
    "names.txt": "red acid\n",
    "terms.csv": "name\nblue fevers\n",
    "traits.csv": "name\nhigh fevers\n",
    "lab-terms.csv": "name,concept,type\nserum sodium,LAB:1,T059\n",
    "notes.csv": f"id,text\n1,{NOTE!r}\n".replace("'", '"'),
    "notes/1.txt": NOTE,
    "abstracts/1.txt": NOTE,
    "spans.jsonl": f'{{"text": "{NOTE}", "start": 3, "end": 8}}\n',
    "gold.pubtator": f"1|t|{NOTE}\n1|a|\n1\t27\t37\tblue fever\tDisease\tBF1\n",
    "corrected.csv": "document,start,end,text,concept\n1.txt,27,37,blue fever,BF1\n",
}
WORKBOOKS = {
    "new_terms.xlsx": [["name"], ["red acid"]],
    "reviewed.xlsx": [["name", "decision", "suggested_concept"], ["azure fever", "accept", "BF1"]],
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@each_page
def test_each_option_that_a_page_names_exists(page):
    commands = typer.main.get_command(app).commands
    options = {option for command in commands.values() for parameter in command.params for option in parameter.opts}
    text = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)
    ours = [code for code in re.findall(r"`([^`]+)`", text) if code.split()[0] in ("atomsense", *commands)]
    alone = re.findall(r"`(--[a-z-]+)[ `]", text)
    of_other_programs = {"--queue", "--size"}
    assert {*alone, *re.findall(r"--[a-z-]+", " ".join(ours))} - options <= of_other_programs


@each_page
def test_each_setting_that_a_page_shows_is_valid(page):
    for block in blocks(page, "yaml"):
        shown = YAML(typ="safe").load(block)
        assert Params.model_validate(shown).model_fields_set == set(shown)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, params):
    """Two releases under the default run's names, the first with a champion, and each file that the docs name."""
    project = Project.create(tmp_path_factory.mktemp("docs") / "project", params, releases=1)
    root = project.root
    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    for name, rows in WORKBOOKS.items():
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(root / name)
    for generation, names in enumerate([("2022AA", "2024AB"), ("2022AB", "my-release", "open2026")]):
        for name in names:
            invented.release(root / name, generation)
    shutil.make_archive(root / "umls-2025AA-full", "zip", root / "2022AB")
    (root / "pubmed").mkdir()
    shutil.copy(params.senses.corpus, root / "pubmed")
    earlier = {"source": "2022AA", "previous": "none", "add": ["hp.obo"]}
    project.edit(releases={"open2024": earlier, "open2026": earlier | {"source": "2022AB", "previous": "open2024"}})
    project.repro()
    project.run("atomsense promote --version 1 --force --reason first")
    project.commit()
    return project


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh") or blocks(page, "python")], ids=lambda page: page.stem
)
def test_the_examples_run(finished, tmp_path, page):
    project = Project(shutil.copytree(finished.root, tmp_path / "project", symlinks=True))
    scripts = [block for block in blocks(page, "sh") if not block.startswith("#!")]  # which is one for Slurm
    with ExitStack() as servers, chdir(project.root):
        address = None
        for line in "".join(scripts).replace("\\\n", "").splitlines():
            if line.startswith("mlflow models serve"):
                address = servers.enter_context(serving(line, project.root))
            elif line.startswith("curl"):
                answer = project.run(line.replace("127.0.0.1:5000", f"--silent --fail {address}"))
                assert "predictions" in answer
            else:
                follow(line, project)
        for code in blocks(page, "python"):
            exec(code, {"notes": [NOTE]})


def follow(line, project):
    """Do what a line of the docs says. What would take minutes or need a screen must at least be there."""
    words = shlex.split(line.removeprefix("PYTHONPATH=src "), comments=True)
    match words:
        case [] if "fill in" in line:
            book = openpyxl.load_workbook("review.xlsx")
            book.active.cell(2, [cell.value for cell in book.active[1]].index("decision") + 1, "accept")
            book.save("review.xlsx")
        case [] | [".", ".venv/bin/activate"]:
            pass
        case ["make", target]:
            subprocess.run(["make", "--dry-run", target], cwd=REPOSITORY, check=True, capture_output=True)
        case ["open", file]:
            assert Path(file).is_file()
        case ["python", script, *arguments]:
            source = (REPOSITORY / script).read_text("utf-8")
            assert all(f'"{word}"' in source for word in arguments if word.startswith("--"))
        case [*command, "<", file]:
            subprocess.run(command, input=Path(file).read_bytes(), check=True, capture_output=True)
        case _:
            project.run(shlex.join(words))
