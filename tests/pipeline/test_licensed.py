"""No string of a user's vocabularies and texts reaches git, with real git and DVC."""

import shutil
import subprocess

import pytest
from projects import REPOSITORY, Project

SECRET = "zorvinitis"
TABLE = f"name,concept,type\n{SECRET},X:1,T047\n"
# Any file can be a table of terms, and the clone has places for files with the last two names.
PLACES = [
    "terms.csv",
    "a/b/our terms [1].tsv",
    "terms",
    ".terms",
    "src/atomsense/terms.csv",
    "docs/terms.md",
    "tests/a.py",
]


def write(project, name, text=TABLE):
    (project.root / name).parent.mkdir(parents=True, exist_ok=True)
    (project.root / name).write_text(text)


def in_git(project):
    """Every object counts, also one that no branch reaches."""
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return SECRET.encode() in subprocess.check_output(command, cwd=project.root)


@pytest.fixture(params=["clone", "init", "own gitignore"])
def fresh(request, tmp_path, cli):
    project = Project(tmp_path)
    cli("init", tmp_path)
    if request.param == "clone":
        shutil.copy(REPOSITORY / ".gitignore", tmp_path)
    elif request.param == "own gitignore":
        (tmp_path / ".gitignore").write_text("/data/\n/models/\n/reports/\n/.cache/")
    project.run("git config user.name Test")
    project.run("git config user.email test@example.org")
    project.commit()
    return project


@pytest.mark.parametrize("fresh", ["clone", "init"], indirect=True)
def test_git_add_takes_the_project_and_nothing_that_a_user_put_into_it(fresh):
    for name in (*PLACES[:-2], "notes/1.txt", "ours/atoms.parquet", "review.xlsx", "mlflow.db", "docs/notes.jsonl"):
        write(fresh, name)
    fresh.commit()
    assert not in_git(fresh)
    expected = ".dvc/.gitignore .dvc/config .dvcignore .gitignore dvc.yaml params.yaml"
    assert fresh.run("git ls-files").split() == expected.split()


def test_what_the_settings_name_is_ignored_wherever_it_lies(fresh):
    for name in (*PLACES, "benchmarks/notes/1.py", "docs/gold.md"):
        write(fresh, name)
    *added, source = PLACES
    fresh.edit(
        releases={"ours": {"source": str(fresh.root / source), "previous": "none", "add": added}},
        senses={"corpus": "benchmarks/notes", "annotations": "./docs/gold.md"},
    )
    fresh.run("atomsense stage plan")
    fresh.commit()
    assert not in_git(fresh)


@pytest.mark.parametrize("fresh", ["init"], indirect=True)
def test_a_vocabulary_that_git_already_has_stops_the_run(fresh):
    write(fresh, "terms.csv")
    fresh.run("git add --force terms.csv")
    fresh.edit(releases={"ours": {"source": "terms.csv", "previous": "none"}})
    assert "git rm -r --cached terms.csv" in fresh.run("atomsense stage plan", status=1)


@pytest.mark.slow
@pytest.mark.parametrize("option", ["", "--temp"])
def test_an_experiment_commits_no_vocabulary(fresh, option):
    for name in "docs/terms.md", "vocabularies/more.csv":
        write(fresh, name, TABLE.replace("X:1", name))
    entry = {"source": "docs/terms.md", "previous": "none", "add": ["vocabularies/more.csv"]}
    fresh.edit(releases={"ours": entry})
    assert "2 atoms" in fresh.run(f"dvc exp run {option} ingest@ours")
    assert fresh.run("git for-each-ref refs/exps")
    assert not in_git(fresh)


def test_git_ignores_no_file_of_the_package():
    """The wheel would lack it too."""
    command = ["git", "ls-files", "--ignored", "--cached", "--others", "--exclude-standard", "src"]
    ignored = subprocess.check_output(command, cwd=REPOSITORY, text=True).splitlines()
    assert [name for name in ignored if "__pycache__" not in name] == []
