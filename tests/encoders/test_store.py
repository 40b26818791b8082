import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from atomsense.encoders import store
from atomsense.encoders.store import Embedder


class Counting:
    """Embeds a numeral as its value, and remembers what it was asked."""

    width = 2

    def __init__(self, digest="one", fail_after=None):
        self.digest, self.fail_after, self.asked = digest, fail_after, []

    def encode(self, texts):
        if len(self.asked) == self.fail_after:
            raise KeyboardInterrupt
        self.asked += texts
        return np.array([[int(text), 1] for text in texts], np.float16)


def numerals(*bounds):
    return pl.Series([str(number) for number in range(*bounds)])


def test_each_string_is_embedded_once_across_releases_and_reruns(tmp_path):
    encoder, cache = Counting(), tmp_path / "cache"
    Embedder(encoder).extend(pl.concat([numerals(10), numerals(5)]), cache, tmp_path / "a")
    Embedder(encoder).extend(numerals(8), cache, tmp_path / "rerun")
    Embedder(encoder, [tmp_path / "a"]).extend(numerals(5, 15), tmp_path / "empty cache", tmp_path / "b")
    assert sorted(map(int, encoder.asked)) == list(range(15))
    assert len(store.read_texts(tmp_path / "b")) == 5

    vectors = Embedder(encoder, [tmp_path / "a", tmp_path / "b"])(pl.Series(["14", None, "99", "3", "14"]))
    assert vectors[:].tolist() == [[14, 1], [0, 0], [99, 1], [3, 1], [14, 1]]
    assert encoder.asked[15:] == ["99"]


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SHARD_TEXTS", 4)
    with pytest.raises(KeyboardInterrupt):
        Embedder(Counting(fail_after=8)).extend(numerals(11), tmp_path / "cache", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    resumed = Counting()
    Embedder(resumed).extend(numerals(11), tmp_path / "cache", tmp_path / "out")
    assert Embedder(resumed, [tmp_path / "out"])(numerals(11))[:][:, 0].tolist() == list(range(11))
    assert len(resumed.asked) == 3


def test_encoders_do_not_share_a_cache(tmp_path):
    other = Counting("two")
    Embedder(Counting()).extend(numerals(3), tmp_path / "cache", tmp_path / "a")
    Embedder(other).extend(numerals(3), tmp_path / "cache", tmp_path / "b")
    assert len(other.asked) == 3


def test_the_encoder_and_the_training_loop_import_on_a_bare_host():
    absent = ["polars", "pandas", "scipy", "gensim", "mlflow", "optuna", "pydantic", "platformdirs"]
    code = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    code += "import atomsense.encoders.transformer, atomsense.groups.paper.network"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
