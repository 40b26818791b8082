import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from atomsense import InputError
from atomsense.formats.outputs import claimed
from atomsense.formats.results import write_results
from atomsense.runtime.storage import assemble, facts_of, kind_of, read_manifest, stored, write_json


def test_what_a_kill_leaves_is_hidden_and_then_removed(tmp_path):
    code = "import os, pathlib, atomsense.runtime.staging as s\n"
    code += "with s.staged(pathlib.Path('a.json')) as draft: draft.write_text('{'); os._exit(9)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path)
    assert {path.name[:9] for path in tmp_path.iterdir()} == {".partial-"}
    write_json(tmp_path / "a.json", {})
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(["cat", tmp_path / "pipe"], stdout=subprocess.PIPE) as reader:
        write_results([pl.DataFrame({"name": ["x"]})], tmp_path / "pipe", "tsv")
        assert reader.stdout.read() == b"name\nx\n"
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)


def store(target, files, kind="release"):
    with stored(target, kind) as (folder, _):
        for name in files:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text("new")


def contents(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")} - {"manifest.json"}


def test_a_second_output_keeps_the_user_s_files_and_drops_its_own(tmp_path):
    out = tmp_path / "out"
    store(out, ["a", "gone/b", "part/c"])
    (out / "mine/empty").mkdir(parents=True)
    (out / "part/notes.txt").write_text("mine")
    (out / "link").symlink_to("absent")
    for _ in range(2):
        store(out, ["a"])
        assert contents(out) == {"a", "link", "mine", "mine/empty", "part", "part/notes.txt"}
    with pytest.raises(InputError, match=r"notes\.txt: was not written by atomsense"):
        store(out, ["part/notes.txt"])
    assert ((out / "part/notes.txt").read_text(), (out / "link").readlink()) == ("mine", Path("absent"))


@pytest.mark.parametrize("format", ["format1", "format2"])
@pytest.mark.parametrize("part", ["release", "groups"])
def test_so_does_one_over_an_older_format(tmp_path, format, part):
    old = Path(__file__).parent / "stored" / format / part
    out = shutil.copytree(old, tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    files = contents(old) if part == "release" else {"a"}
    store(out, files, kind_of(old))
    assert contents(out) == {*files, "notes.txt"}
    assert {(out / name).read_text() for name in files} == {"new"}


def test_permissions_stay_and_what_is_read_only_is_refused(tmp_path):
    file, folder = tmp_path / "a.csv", tmp_path / "out"
    file.touch(0o600)
    store(folder, ["a"])
    folder.chmod(0o700)
    (folder / "a").chmod(0o640)
    write_results([pl.DataFrame({"name": ["x"]})], file, "csv")
    store(folder, ["a"])
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, folder, folder / "a")] == [0o600, 0o700, 0o640]
    file.chmod(0o444)
    folder.chmod(0o555)
    for write in (claimed(file).__enter__, lambda: write_json(file, {}), lambda: store(folder, ["b"])):
        with pytest.raises(InputError, match="is read-only"):
            write()
    assert (file.read_text(), contents(folder)) == ("name\nx\n", {"a"})


def test_a_model_links_its_parts_and_outlives_them(tmp_path):
    part, model = tmp_path / "part", tmp_path / "model"
    store(part, ["a", "protected"])
    (part / "protected").chmod(0o444)
    store(model, ["part/protected"], "model")
    assemble("model", {"part": part}, {"seed": 1}, model)
    assert (model / "part/a").samefile(part / "a")
    assert stat.S_IMODE((part / "protected").stat().st_mode) == 0o444
    shutil.rmtree(part)
    assert read_manifest(model, "model")["sizes"]["part/a"] == 3
    assert facts_of(read_manifest(model, "model")) == {"seed": 1}


def test_no_copy_of_stdin_outlives_sigterm(tmp_path):
    command = [sys.executable, "-c", "from atomsense.cli import main; main()", "predict"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        process.stdin.write(b"a private name\n" * 100_000)  # more than a pipe holds, so it is being read
        assert list(tmp_path.rglob("stdin"))
        process.terminate()
        process.communicate(timeout=60)
        assert process.returncode == 128 + signal.SIGTERM
    assert not any(tmp_path.iterdir())
