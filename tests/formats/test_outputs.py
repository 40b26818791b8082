"""No command replaces anybody's work."""

import csv
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

import atomsense
from atomsense import InputError
from atomsense.formats.outputs import claimed, output_file
from atomsense.release.tables import Release

STORED = Path(__file__).parents[1] / "stored/format3"
GROUPS, SENSES = ("--model", STORED / "groups"), ("--model", STORED / "senses")
SUGGEST = ("suggest", "--release", STORED / "release", *GROUPS)
COMMANDS = {
    "suggest": (*SUGGEST, "red salt"),
    "predict": ("predict", "red salt", *GROUPS),
    "rules": ("rules", *GROUPS),
    "audit": ("audit", STORED / "release"),
    "annotate": ("annotate", "red salt", *SENSES),
    "disambiguate": ("disambiguate", *SENSES),
}
ATOMSENSE = (sys.executable, "-c", "from atomsense.cli import main; main()")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fill(path, column, *values):
    book = openpyxl.load_workbook(path)
    number = [cell.value for cell in book.active[1]].index(column) + 1
    for row, value in enumerate(values, 2):
        book.active.cell(row, number, value)
    book.save(path)


def columns(path):
    return {name: cells for name, *cells in zip(*openpyxl.load_workbook(path).active.values, strict=True)}


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_writes_over_decisions(cli, command):
    book = openpyxl.Workbook()
    for row in ["Our review"], [], ["name", "Decision "], *[["gout", ""]] * 300, ["ague", "new"]:
        book.active.append(row)
    book.save("review.xlsx")
    Path("review.csv").write_text("name;decision;suggested_concept\nague;accept;C1\n")
    for out in map(Path, ("review.xlsx", "review.csv")):
        before = out.read_bytes()
        assert "holds a curator's decisions (1)" in cli(*COMMANDS[command], "--out", out, status=1).stderr
        assert out.read_bytes() == before


def test_results_are_replaced_until_somebody_edits_them(cli):
    for _ in range(2):
        cli(*COMMANDS["suggest"], "--out", "review.xlsx")
        cli(*COMMANDS["annotate"], "--out", "mentions.csv")
    fill("review.xlsx", "name", "red salts")
    Path("mentions.csv").write_text(corrected := Path("mentions.csv").read_text().replace("RS1", "RS2"))
    assert "has been edited" in cli(*COMMANDS["suggest"], "--out", "review.xlsx", status=1).stderr
    assert "has been edited" in cli(*COMMANDS["annotate"], "--out", "mentions.csv", status=1).stderr
    assert Path("mentions.csv").read_text() == corrected


def test_decisions_saved_while_a_command_runs_are_kept():
    out = Path("review.csv")
    with pytest.raises(InputError, match="decisions"), claimed(out), output_file(out):
        out.write_text("name,decision\nague,new\n")
    assert out.read_text() == "name,decision\nague,new\n"


@pytest.mark.parametrize("out", ["again.xlsx", "again.csv"])
def test_decisions_keep_their_meaning_beside_new_suggestions(cli, out):
    cli(*SUGGEST, "red salt", "bog fern", "blue fever", "rash syndrome", "chill", "--out", "review.xlsx")
    fill("review.xlsx", "decision", "accept", "accept", "candidate 2", "new")
    fill("review.xlsx", "suggested_concept", "RS1", "K7")  # as another release would have had it
    second = columns("review.xlsx")["candidate_2"][2]
    cli(*SUGGEST, "--input", "review.xlsx", "--out", out)
    cli("ingest", STORED / "release", out, "--out", "ours")
    decided = dict(Release(Path("ours")).atoms().filter("decided").select("name", "concept").collect().rows())
    assert decided.pop("rash syndrome").startswith("REVIEWED:")
    assert decided == {"red salt": "RS1", "bog fern": "K7", "blue fever": second}
    if out.endswith("xlsx"):
        assert list(columns(out)) == list(columns("review.xlsx"))
        assert columns(out)["decision"] == ["accept", "K7", second, "new", None]


def test_an_input_is_not_replaced_under_any_name(cli):
    Path("terms.csv").write_text("name\nred salt\n")
    Path("link.csv").symlink_to("terms.csv")
    Path("twin.csv").hardlink_to("terms.csv")
    for out in "link.csv", "twin.csv", "absent/../terms.csv":
        assert "is the input" in cli("predict", "--input", "terms.csv", "--out", out, status=1).stderr
    with Path("terms.csv").open() as terms:
        done = subprocess.run([*ATOMSENSE, "predict", "--out", "terms.csv"], stdin=terms, capture_output=True)
    assert b"is the input" in done.stderr
    senses = shutil.copytree(STORED / "senses", "senses")
    with pytest.raises(InputError, match="is the input"):
        atomsense.train(STORED / "release", senses, task="senses", annotations="terms.csv", model=senses)


def test_nothing_is_written_into_a_registered_version_or_over_a_part_of_a_model(cli):
    version = shutil.copytree(STORED / "groups", "store/version/artifacts/model")
    Path("store/version/MLmodel").touch()
    for command in ("train", STORED / "release"), ("ingest", STORED / "release"):
        for out in version, "store/version/code/new", "mlruns/new":
            assert "belongs to the model registry" in cli(*command, "--out", out, status=1).stderr
    shutil.copytree(STORED / "release", "release")
    assert "is part of the release" in cli(*COMMANDS["predict"], "--out", "release/atoms.parquet", status=1).stderr
    cli(*COMMANDS["predict"], "--out", "release/answers.csv")
    assert next(csv.DictReader(Path("release/answers.csv").read_text().splitlines()))["predicted_group"] == "CHEM"


@pytest.mark.parametrize("command", [COMMANDS["predict"], ("ingest", STORED / "release")], ids=["file", "folder"])
def test_the_second_of_two_commands_with_one_output_is_refused(cli, command):
    with claimed(Path("out.csv")):
        assert "another command is writing it" in cli(*command, "--out", "out.csv", status=1).stderr
    cli(*command, "--out", "out.csv")
    assert [path.name for path in Path().iterdir()] == ["out.csv"]


def test_a_lack_of_room_is_named_and_leaves_nothing():
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000, 2_000))

    arguments = [*ATOMSENSE, "ingest", STORED / "release", "--out", "out"]
    done = subprocess.run(arguments, preexec_fn=little_room, capture_output=True, text=True)
    assert done.stderr == f"Error: {Path('out').resolve()}: File too large.\n"
    assert not any(Path().iterdir())
