"""The release cycle of docs/promotion.md, and a real refusal by each gate."""

import json
import random
import re
import shutil
import subprocess
import tempfile
from itertools import combinations, islice
from pathlib import Path

import invented
import polars as pl
import pytest
from bs4 import BeautifulSoup
from mlflow import MlflowClient
from projects import REPOSITORY, Project, serving
from registries.samples import FORMATS, unpack
from ruamel.yaml import YAML

from atomsense.learning.splits import withheld

pytestmark = pytest.mark.slow
# Large enough that the withheld 2% hold more than a hundred atoms, also of those that the second release adds.
FIRST, SECOND = 50, 110
FIRST_NEW_CONCEPT = 240 + 40 * FIRST
TRAINING = ("ingest", "validate", "embed", "fit", "register")


def refusing(output):
    return re.findall(r"^(\S.*?) +FAIL ", output, re.MULTILINE)


def result(output, gate):
    return re.search(rf"^{gate}  +(pass|FAIL|not measured)", output, re.MULTILINE)[1]


def page(project, selector="body"):
    soup = BeautifulSoup((project.root / "reports/release.html").read_text("utf-8"), "html.parser")
    return " ".join(soup.select_one(selector).get_text().split())


def add_release(project, generation=SECOND):
    source = invented.release(project.root.parent / "r1", generation)
    first = {"source": str(project.first_source), "previous": "none"}
    project.edit(releases={"r0": first, "r1": {"source": str(source), "previous": "r0"}})
    return source


def retype(release, chosen, types=None):
    """Give some concepts, chosen by their number, another type."""
    rng, rows = random.Random(0), [row.split("|") for row in (release / "MRSTY.RRF").read_text().splitlines()]
    for row in rows:
        if row[0].startswith("K") and chosen(int(row[0][1:])):
            row[1] = types[row[1]] if types else rng.choice(sorted(set(invented.TYPES.values()) - {row[1]}))
    (release / "MRSTY.RRF").write_text("".join("|".join(row) + "\n" for row in rows))


def cut(release, kept):
    """Keep only some rows of MRCONSO, chosen by their number and their text."""
    rows = (release / "MRCONSO.RRF").read_text().splitlines(keepends=True)
    (release / "MRCONSO.RRF").write_text("".join(row for number, row in enumerate(rows) if kept(number, row)))
    return release


def accept(project, refusal):
    """Copy the setting that a refusal gives into params.yaml."""
    project.edit(gates=YAML(typ="safe").load(re.search(r"`(accepted_losses: .*?)`", refusal)[1]))


def stored(project, number, file=""):
    """A file of a version of the group model."""
    project.run("atomsense models")  # points the store at this copy of the project
    address = project.client.get_model_version_download_uri("semantic-groups", number)
    return Path(address.removeprefix("file://"), file)


def recorded(project, number, file):
    run = project.versions()[number]["evaluation_record"].split("/")[1]
    return project.root / "mlruns/semantic-groups-training" / run / "artifacts/evaluation_record" / file


def flip_a_bit(file):
    """In a new file, since versions share their equal ones."""
    data = file.read_bytes()
    file.unlink()
    file.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


def append_comment(file):
    file.write_text(file.read_text() + "# edited\n")


@pytest.fixture(scope="module")
def promoted(tmp_path_factory, params):
    """Groups only, and without the paper's methods: one release, whose model is the champion."""
    project = Project.create(tmp_path_factory.mktemp("promoted") / "project", params, releases=1)
    project.first_source = invented.release(project.root.parent / "umls/r0", FIRST)
    project.edit(groups={"baselines": False}, senses={"enabled": False})
    project.run_stages()
    project.before_promotion = page(project)
    project.first_promotion = project.run("atomsense promote")
    return project


@pytest.fixture
def cycle(promoted, tmp_path):
    project = Project(shutil.copytree(promoted.root, tmp_path / "project", symlinks=True))
    project.first_source = promoted.first_source
    return project


@pytest.fixture(scope="module")
def challenged(tmp_path_factory, promoted):
    """The champion, and the challenger of a sound second release."""
    project = Project(shutil.copytree(promoted.root, tmp_path_factory.mktemp("challenged") / "project", symlinks=True))
    project.first_source = promoted.first_source
    add_release(project)
    project.run_stages()
    return project


@pytest.fixture
def pair(challenged, tmp_path):
    return Project(shutil.copytree(challenged.root, tmp_path / "project", symlinks=True))


def test_a_first_promotion_says_what_was_not_measured(promoted):
    output = promoted.first_promotion
    assert [result(output, gate) for gate in ("data", "accuracy", "calibration", "artifact")] == ["pass"] * 4
    assert result(output, "against champion") == result(output, "accuracy on new atoms") == "not measured"
    assert "There is no champion to compare with." in output
    assert "no champion before" in promoted.run("atomsense rollback", status=1)


def test_the_page_of_a_single_release_follows_its_promotion(promoted):
    assert "semantic-groups version 1: ready to promote There is no champion yet." in promoted.before_promotion
    assert "semantic-groups version 1 is the champion" in page(promoted, "#verdict")
    assert "With one release there are no new atoms" in page(promoted, "#methods")
    assert not re.search("ready to promote|word-senses|Suggested concepts Does|The paper's methods", page(promoted))


def test_a_release_cycle(pair):
    assert pair.aliases() == {"champion": 1, "challenger": 2}
    assert "version 2: ready to promote Version 1 is the champion." in page(pair, "#verdict")
    assert f"of all {3 * 40 * (SECOND - FIRST):,} new atoms of r1 need no review" in page(pair, "#review")
    assert re.search(r"about [\d,]+ of all .* estimated from a sample of", page(pair, "#review"))

    preview = pair.run("atomsense promote --dry-run")
    concepts = pl.Series([f"K{number}" for number in range(240 + 40 * SECOND)])
    assert f" of {3 * withheld(concepts).sum()} groups would change" in preview
    assert "It was compared with the champion, version 1 (r0)." in preview
    assert {result(preview, gate) for gate in ("accuracy on new atoms", "against champion")} == {"pass"}
    assert pair.aliases()["champion"] == 1
    assert "verdict" not in pair.versions()[2]

    racing = [subprocess.Popen(["atomsense", "promote"], cwd=pair.root) for _ in range(2)]
    assert 0 in [promotion.wait() for promotion in racing]
    assert (pair.aliases()["champion"], pair.versions()[2]["earlier_champions"]) == (2, "[1]")
    assert "semantic-groups\t2\tchallenger champion\tr1" in pair.run("atomsense models")
    assert len(json.loads(pair.versions()[2]["verdict_gates"])) == 14
    assert "version 2 is the champion" in page(pair, "#verdict")
    pair.run("atomsense rollback")
    assert pair.aliases() == {"champion": 1, "challenger": 2}
    assert "version 2 was rolled back Version 1 is the champion." in page(pair, "#verdict")


def test_a_quarter_of_a_large_source_is_mislabelled(cycle):
    retype(add_release(cycle), lambda number: number % 4 == 0)
    cycle.run_stages()
    assert "version 2: do not promote" in page(cycle, "#verdict")
    assert re.search(r"weakest on Common subjects \(MSH\), which has \d+ of the \d+ wrong groups", page(cycle))
    assert re.search(r"is \w+( & \w+)? \([A-Z]{4}\), not \w+", page(cycle, "#weakest"))

    refusal = cycle.run("atomsense promote", status=1)
    assert {"data", "accuracy", "accuracy on new atoms"} <= set(refusing(refusal))
    assert "Few atoms of MSH have changed their group" in refusal
    assert re.search(r"MSH has \d+ of the \d+ errors", refusal)
    assert (cycle.aliases()["champion"], cycle.versions()[2]["verdict"]) == (1, "refused")

    assert "go together" in cycle.run("atomsense promote --force", status=1)
    cycle.run("atomsense promote --force --reason '<b>a drill'")
    assert [cycle.versions()[2][tag] for tag in ("verdict", "force_reason")] == ["forced", "<b>a drill"]
    assert "promoted against the gates, because: <b>a drill" in page(cycle, "#verdict")


def test_a_release_that_has_lost_its_hierarchy(cycle):
    (add_release(cycle, FIRST + 1) / "MRHIER.RRF").unlink()
    cycle.run_stages(*TRAINING)
    refusal = cycle.run("atomsense promote", status=1)
    assert "data" in refusing(refusal)
    assert "Few atoms of MSH have lost their hierarchy”, but found 100.00%" in refusal


def test_two_groups_are_swapped_in_a_release_that_replaces_the_only_one(cycle):
    """No earlier release shows it, and the model learns the fault perfectly. The champion's labels tell."""
    source = invented.release(cycle.root.parent / "again", FIRST)
    retype(source, lambda number: True, {"T109": "T109", "T047": "T023", "T023": "T047", "T007": "T007"})
    cycle.edit(releases={"r0": {"source": str(source), "previous": "none"}})
    cycle.run_stages(*TRAINING)
    refusal = cycle.run("atomsense promote", status=1)
    assert refusing(refusal) == ["against champion", "types: against champion"]
    assert "The labels or the hierarchy of MSH have probably changed since version 1 (r0)" in refusal
    assert re.search(r"(DISO becomes ANAT|ANAT becomes DISO)", refusal)


def test_rankers_that_have_learnt_nothing(cycle):
    cycle.edit(fused={"ranker": {"learning_rate": 1e-9}}, suggest={"learning_rate": 1e-9})
    cycle.edit(gates={"min_group_size": 30})
    cycle.run_stages("fit", "register")
    refusal = cycle.run("atomsense promote", status=1)
    assert {"calibration", "types: calibration", "suggested concepts: against champion"} <= set(refusing(refusal))
    assert {"types: accuracy", "suggested concepts: accuracy"} <= set(refusing(refusal))
    assert "dvc params diff" in refusal


def test_a_release_that_lost_half_of_its_atoms_is_refused_until_just_that_is_accepted(cycle):
    """It has gained more than it lost, so its size tells nothing."""
    cut(add_release(cycle), lambda number, row: number % 2 or "|O||" in row)
    cycle.run_stages(*TRAINING)
    refusal = cycle.run("atomsense promote", status=1)
    assert "lost atoms" in refusing(refusal)
    assert re.search(r"vanished from r1: since r0, 50% of all sources \([\d,]+ of [\d,]+ atoms\), .*% of MSH", refusal)

    cycle.client.delete_model_version("semantic-groups", 1)
    assert "lost atoms" in refusing(cycle.run("atomsense promote --dry-run", status=1))
    accept(cycle, refusal)
    assert "which is accepted" in cycle.run("atomsense promote")
    assert cycle.aliases()["champion"] == 2


def test_the_only_release_is_swapped_for_one_without_a_large_source(cycle):
    cycle.edit(gates={"significance": 0})  # two such small rankers differ by chance

    def swap(kept):
        source = cut(invented.release(cycle.root.parent / "again", FIRST), kept)
        cycle.edit(releases={"r0": {"source": str(source), "previous": "none"}})
        cycle.run_stages(*TRAINING)
        return cycle.run("atomsense promote", status=1)

    refusal = swap(lambda _, row: "|DRUGS|" not in row)
    assert refusing(refusal) == ["lost atoms"]
    assert "since the champion, version 1 (r0), 100% of DRUGS" in refusal
    accept(cycle, refusal)
    cycle.run("atomsense promote")

    later = swap(lambda _, row: "|DRUGS|" not in row and "|TINY|" not in row)
    assert refusing(later) == ["lost atoms"]
    assert '{"r0": {"DRUGS": 0, "TINY": 0}}' in later


@pytest.mark.parametrize("name", ["semantic-groups", "word-senses"])
def test_a_champion_of_0_3_shows_a_loss_too(project, name):
    source = invented.release(project.root.parent / "again", 0)
    cut(source, lambda number, row: number < 200 or not row.startswith("K"))
    project.edit(releases={"r0": {"source": str(source), "previous": "none"}})
    unpack("format3", project.root)
    project.edit(groups={"enabled": name == "semantic-groups"}, senses={"enabled": name == "word-senses"})
    project.run_stages(*TRAINING, "fit-senses")
    refusal = project.run(f"atomsense promote {name}", status=1)
    assert "lost atoms" in refusing(refusal)
    assert re.search(r"since the champion, version 1 \(r0\), [56]\d% of all sources", refusal)


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("artifacts/model/fusion/groups.safetensors", lambda file: file.write_bytes(b"short"), "has changed"),
        ("artifacts/model/fusion/groups.safetensors", flip_a_bit, "has changed"),
        ("artifacts/model/fusion/more.npy", Path.touch, "was added"),
        ("code/atomsense/groups/model.py", append_comment, "has changed"),
        ("code/atomsense/senses/model.py", Path.unlink, "is missing"),
        ("code/numpy.py", Path.touch, "was added"),
        ("served_groups.py", append_comment, "has changed"),
        ("MLmodel", append_comment, "has changed"),
    ],
)
def test_a_damaged_artifact_cannot_even_be_forced(cycle, file, damage, cause):
    damage(stored(cycle, 1, file))
    cycle.client.delete_registered_model_alias("semantic-groups", "champion")
    refusal = cycle.run("atomsense promote --force --reason urgent", status=1)
    assert refusing(refusal) == ["artifact"]
    assert f"{Path(file).name} {cause}" in refusal
    assert "champion" not in cycle.aliases()
    assert "do not promote" in page(cycle, "#verdict")


def test_what_a_users_own_load_leaves_behind_is_no_damage(cycle, monkeypatch):
    folder = stored(cycle, 1)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    cycle.run("""python -c 'import mlflow; mlflow.pyfunc.load_model("models:/semantic-groups@champion")'""")
    assert list(folder.rglob("__pycache__"))
    assert result(cycle.run("atomsense promote --dry-run"), "artifact") == "pass"


def test_a_damaged_champion_refuses_until_it_is_overruled(pair):
    shutil.rmtree(stored(pair, 1, "artifacts/model/names"))
    refusal = pair.run("atomsense promote", status=1)
    assert refusing(refusal) == ["champion"]
    assert "names/table.npy is missing" in refusal
    assert "not trained" not in refusal
    pair.run("atomsense promote --force --reason 'the champion is broken'")

    assert "names/table.npy is missing" in pair.run("atomsense rollback", status=1)
    assert pair.aliases()["champion"] == 2


@pytest.mark.parametrize(
    ("number", "file", "damage", "gate"),
    [
        (1, "answers.parquet", Path.unlink, "champion"),
        (2, "record.json", lambda file: file.write_text("{}"), "artifact"),
    ],
)
def test_a_damaged_record_refuses(pair, number, file, damage, gate):
    damage(recorded(pair, number, file))
    refusal = pair.run("atomsense promote", status=1)
    assert re.search(rf"^{gate} +not measured +the evaluation record of version {number}", refusal, re.MULTILINE)
    assert pair.aliases()["champion"] == 1


def test_a_deleted_champion_is_named_and_the_one_before_restored(pair):
    pair.run("atomsense promote")
    pair.run("atomsense predict fever")
    pair.client.delete_model_version("semantic-groups", 2)
    pair.run_stages("register")
    for command in ("atomsense predict fever", "atomsense predict fever --model @champion"):
        assert re.search("version 2 was deleted.*rollback semantic-groups` restores version 1", pair.run(command, 1))
    assert "compared with the champion, version 1" in pair.run("atomsense promote --dry-run")
    assert "version 1 (r0) is @champion again" in pair.run("atomsense rollback")
    assert "\tDISO\t" in pair.run("atomsense predict fever")

    pair.client.delete_model_version("semantic-groups", 1)
    for command in ("atomsense predict fever", "atomsense rollback"):
        assert "version 1 was deleted in MLflow. No earlier champion is left" in pair.run(command, status=1)
    pair.run("atomsense promote")
    assert pair.aliases() == {"champion": 3, "challenger": 3}


def test_a_hard_data_failure_replaces_the_page(cycle):
    with (add_release(cycle, FIRST + 1) / "MRCONSO.RRF").open("a") as file:
        file.write(invented.conso("K1", "A5x0", "twin"))
    cycle.run_stages("ingest")
    cycle.run("atomsense stage validate", status=1)
    assert re.search("Nothing to promote.*Release r1 failed a check.*No two atoms share an id.*'twin'", page(cycle))
    index = BeautifulSoup((cycle.root / "reports/data_docs/index.html").read_text("utf-8"), "html.parser")
    statuses = {row.a.text: row.b.text for row in index.select("tbody tr")}
    assert (statuses["Release r1"], statuses["Release r0"]) == ("Failed", "Passed")
    assert all((cycle.root / "reports/data_docs" / link["href"]).is_file() for link in index.select("a"))


@pytest.mark.parametrize("sample", FORMATS)
def test_an_older_champion_is_compared_on_what_it_never_saw(cycle, sample):
    unpack(sample, cycle.root)
    cycle.edit(gates={"significance": 0.01})  # of 40 suggested concepts, the sample of format 3 has five more right
    cycle.run_stages("register")
    is_withheld = withheld(pl.Series([f"K{number}" for number in range(FIRST_NEW_CONCEPT)]))
    unseen, seen = 3 * is_withheld[240:].sum(), 3 * is_withheld[:240].sum()
    output = cycle.run("atomsense promote")
    if sample == "format3":  # it withheld the same concepts
        assert re.search(rf"^against champion .* on {unseen + seen} cases  ", output, re.MULTILINE)
    else:
        assert f"on {unseen} cases, leaving out {seen} that the champion was trained on" in output
    assert result(output, "against champion") == result(output, "lost atoms") == "pass"
    assert result(output, "types: against champion") == ("not measured" if sample == "format1" else "pass")
    cycle.run("atomsense rollback")
    assert "\tDISO\t" in cycle.run("atomsense predict fever")


@pytest.fixture(scope="module")
def senses(tmp_path_factory, params):
    """Senses only, with a champion. Its acronyms have two senses each, and each sense its own topic."""
    project = Project.create(tmp_path_factory.mktemp("senses") / "project", params, releases=1)
    rng, project.topics = random.Random(0), []

    def word(initial=""):
        return initial + "".join(rng.choice("bdgklmnprt") + rng.choice("aeiou") for _ in range(3))

    release = project.root.parent / "umls/r0"
    with (release / "MRCONSO.RRF").open("a") as atoms, (release / "MRSTY.RRF").open("a") as types:
        for acronym in map("".join, islice(combinations("QXZVJWYK", 3), 40)):
            for concept in (f"{acronym}1", f"{acronym}2"):
                name = " ".join(map(word, acronym.lower()))
                atoms.writelines(invented.conso(concept, concept + text, text, "MSH") for text in (name, acronym))
                types.write(invented.sty(concept, "T047"))
                project.topics.append((name, acronym, [word() for _ in range(6)]))
    project.edit(groups={"enabled": False}, senses={"baselines": False, "corpus": abstracts(project, misleading=False)})
    project.edit(gates={"min_group_size": 30})
    project.run_stages()
    project.run("atomsense promote word-senses")
    return project


def abstracts(project, misleading):
    """Some define their acronym. In a misleading corpus, the others have the topic of its other sense.

    The first twenty acronyms are defined both ways, and so form the benchmark. The others test the mentions.
    """
    rng, lines = random.Random(0), []
    for number, (name, acronym, _) in enumerate(project.topics):
        defining = 15 if number < 40 else 100 * (number % 2)
        for defines in [True] * defining + [False] * 20:
            topic = project.topics[number ^ (misleading and not defines)][2]
            before, after = (" ".join(rng.sample(topic, 3)) for _ in range(2))
            mention = f"{name} ({acronym}) was seen. The {acronym}" if defines else name
            lines.append(f"The {before} of {mention} went with {after}.\n")
    (path := project.root.parent / "abstracts.txt").write_text("".join(lines))
    return str(path)


def test_a_sense_model_that_a_corpus_has_misled(senses, tmp_path):
    assert re.search(r"word-senses version 1 is the champion.*Senses: [\d.]+% right.*Mentions.*Flags", page(senses))
    project = Project(shutil.copytree(senses.root, tmp_path / "project", symlinks=True))
    project.topics = senses.topics
    project.edit(senses={"corpus": abstracts(project, misleading=True), "min_confidence": 1})
    project.run_stages("fit-senses", "register", "evaluate-senses", "report")
    refusal = project.run("atomsense promote word-senses", status=1)
    assert refusing(refusal) == [
        *("accuracy", "calibration", "against champion"),
        *("mentions: accuracy", "mentions: against champion"),
    ]
    assert re.search(r"It is weakest on “[A-Z]{3}”", page(project, "#verdict"))
    assert re.search(r"\[([A-Z]{3})\].* is [a-z ]+ \(\1[12]\), not ", page(project, "#senses"))


def test_a_change_to_the_code_that_answers_is_registered_and_judged(senses, tmp_path, monkeypatch):
    project = Project(shutil.copytree(senses.root, tmp_path / "project", symlinks=True))
    source = shutil.copytree(REPOSITORY / "src", tmp_path / "src")
    with (source / "atomsense/assertions/__init__.py").open("a") as module:
        module.write("sound = flags_in\nflags_in = lambda *given: ~sound(*given)\n")
    with (source / "atomsense/senses/model.py").open("a") as module:
        module.write("sure = SenseModel.annotate\n")
        module.write("SenseModel.annotate = lambda *given: sure(*given).with_columns(pl.col('confidence') / 2)\n")
    monkeypatch.setenv("PYTHONPATH", str(source))
    project.run("python -c 'from atomsense.cli import main; main()' stage register")
    assert project.aliases("word-senses") == {"champion": 1, "challenger": 2}
    refusal = project.run("atomsense promote word-senses", status=1)
    assert refusing(refusal) == ["mentions: calibration", "flags: accuracy", "flags: against champion"]


def test_against_a_real_server(cycle, tmp_path, monkeypatch):
    (cycle.root / "mlflow.db").unlink()
    shutil.rmtree(cycle.root / "mlruns")
    with serving("mlflow server --backend-store-uri sqlite:///server.db", tmp_path) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        cycle.run_stages("register")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
        elsewhere = Project(tmp_path)
        assert "@challenger (version 1) answers" in elsewhere.run("atomsense predict fever")
        elsewhere.run(f"atomsense promote --params '{cycle.root}/params.yaml'")
        assert "semantic-groups\t1\tchallenger champion" in elsewhere.run("atomsense models")
        answer = elsewhere.run("python -X importtime -c 'from atomsense.cli import main; main()' predict fever")
        MlflowClient(address).delete_registered_model_alias("semantic-groups", "champion")
        assert "restores version 1" in elsewhere.run("atomsense predict fever", status=1)
    assert "\tDISO\t" in answer
    assert not re.search(r"@challenger|\| +mlflow", answer)
    (copy,) = (tmp_path / "cache").glob("atomsense/copies/*/MLmodel")
    assert copy.parents[1].stat().st_mode & 0o077 == 0
    assert not list(Path(tempfile.tempdir).iterdir())
    assert not (cycle.root / "mlflow.db").exists()


def test_the_readmes_commands(project):
    first_block = re.search(r"```sh\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)[1]
    commands = [line.partition(" #")[0] for line in first_block.splitlines() if line.startswith("atomsense ")]
    assert len(commands) >= 3
    for command in commands:
        project.run(re.sub(r"open20\d\d", "r0", command))
    assert project.aliases()["champion"] == project.aliases("word-senses")["champion"] == 1
    assert "@challenger" not in project.run("atomsense predict fever")
