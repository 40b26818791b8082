"""A read-only container, made of Linux's namespaces, whose user has no home folder and no passwd entry."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from registries.samples import unpack

TESTS = Path(__file__).parent
STORED = TESTS / "stored"
UID = 54321
NAMESPACES = ["unshare", "--map-root-user", "--mount"]
# The mounts are the namespace's own, and `bind` leaves their file systems as they are.
CONTAINER = f"""
set -e
mount --bind "$WRITABLE" "$WRITABLE"
for folder in /tmp /var/tmp /dev/shm "$INSTALL" "$PROJECT"; do
    mount --rbind "$folder" "$folder"
    mount -o remount,bind,ro "$folder"
done
mount -o remount,bind,ro /
if [ "$SHARED_MEMORY" ]; then mount --bind "$WRITABLE" /dev/shm; fi
cd "$PROJECT"
exec unshare --map-user={UID} --map-group={UID} "$@"
"""
RUN_ALL = """
import json, sys
from commands import in_process
done = [in_process(arguments, input="red acid") for arguments in json.loads(sys.argv[1])]
print(json.dumps([each.stderr if each.returncode else each.stdout for each in done]))
"""
NEEDING_NO_CACHE = [
    ["predict", "red acid"],
    ["predict", "--input", "synonyms.csv"],
    ["predict", "red acid", "--method", "network"],
    ["suggest", "bog ferns", "--release", f"{STORED}/format3/release"],
    ["annotate", "No blue fevers, but a chill."],
    ["disambiguate", "--input", "spans.jsonl"],
    ["annotate", "blue fever", "--model", "models:/word-senses/latest"],
    ["models"],
]
NEEDING_A_CACHE = [
    ["predict"],
    ["suggest", "bog ferns", "--release", "plants.obo"],
    ["suggest", "bog ferns", "--release", "plants.csv", "--model", f"{STORED}/format2/groups"],
    ["annotate", "blue fever", "--model", f"{STORED}/format1/senses"],
]


def has_namespaces():
    return shutil.which("unshare") and subprocess.run([*NAMESPACES, "true"], capture_output=True).returncode == 0


pytestmark = [pytest.mark.slow, pytest.mark.skipif(not has_namespaces(), reason="needs user namespaces")]


@pytest.fixture
def project(tmp_path):
    """Its registry was written in another place, as one that is copied into an image is."""
    root = tmp_path / "project"
    unpack("format3", root)
    (root / "dvc.yaml").touch()
    (root / "plants.obo").write_text("format-version: 1.2\n\n[Term]\nid: X:1\nname: bog fern\n")
    (root / "plants.csv").write_text("concept,name\nX1,bog fern\n")
    (root / "synonyms.csv").write_text("name,source,source_concept\nred acid,MSH,M1\n")
    (root / "spans.jsonl").write_text('{"text": "A chill.", "start": 2, "end": 7}\n')
    (tmp_path / "writable").mkdir()
    return root


def contained(project, commands, **variables):
    places = {"PROJECT": project, "INSTALL": TESTS.parent, "WRITABLE": project.with_name("writable")}
    paths = {"PATH": os.environ["PATH"], "PYTHONPATH": f"{TESTS.parent / 'src'}:{TESTS}"}
    command = [*NAMESPACES, "sh", "-c", CONTAINER, "sh", sys.executable, "-c", RUN_ALL, json.dumps(commands)]
    return json.loads(subprocess.check_output(command, env=places | paths | variables))


def answers_outside(cli, project, commands):
    copy = shutil.copytree(project, project.with_name("copy"))
    return [cli(*arguments, input="red acid", cwd=copy).stdout for arguments in commands]


@pytest.mark.parametrize("place", ["TMPDIR", "SHARED_MEMORY"])
def test_with_one_writable_folder_everything_answers_and_stays_private(cli, project, place):
    commands = NEEDING_NO_CACHE + NEEDING_A_CACHE
    writable = project.with_name("writable")
    assert contained(project, commands, **{place: writable}) == answers_outside(cli, project, commands)
    cache = writable / f"atomsense-{UID}"
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    assert {"compiled", "concepts", "migrated", "releases"} <= {shelf.name for shelf in cache.iterdir()}


def test_with_none_it_answers_from_memory_and_from_what_the_project_has_cached(cli, project):
    warmed, cold = NEEDING_A_CACHE[-1], NEEDING_A_CACHE[1]
    expected = answers_outside(cli, project, [*NEEDING_NO_CACHE, warmed])
    for command in (warmed, ["predict", "red acid"], ["annotate", "fever"]):  # each converts an earlier model
        cli(*command, cwd=project)
    *answers, no_cache, no_change = contained(project, [*NEEDING_NO_CACHE, warmed, cold, ["rollback"]])
    assert answers == expected
    assert "Set TMPDIR" in no_cache
    assert "mlflow.db: is read-only" in no_change
