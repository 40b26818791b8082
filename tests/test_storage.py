import os
import stat
import subprocess
import sys

import polars as pl
import pytest

from atomsense import InputError
from atomsense.formats.results import check_destination, write_results
from atomsense.runtime.storage import write_json


def test_what_a_kill_leaves_is_hidden_and_then_removed(tmp_path):
    code = "import os, pathlib, atomsense.runtime.storage as s\n"
    code += "with s.staged(pathlib.Path('a.json')) as draft: draft.write_text('{'); os._exit(9)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path)
    assert [path.name[:9] for path in tmp_path.iterdir()] == [".partial-"]
    write_json(tmp_path / "a.json", {})
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(["cat", tmp_path / "pipe"], stdout=subprocess.PIPE) as reader:
        write_results([pl.DataFrame({"name": ["x"]})], tmp_path / "pipe", "tsv")
        assert reader.stdout.read() == b"name\nx\n"
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)


def test_a_file_of_an_input_folder_is_not_overwritten(tmp_path):
    (tmp_path / "a.jsonl").touch()
    with pytest.raises(InputError, match="part of it"):
        check_destination(tmp_path / "a.jsonl", None, [tmp_path])
