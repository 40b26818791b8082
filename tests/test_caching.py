import os
import stat
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import atomsense
from atomsense import InputError
from atomsense.runtime import locations
from atomsense.runtime.caching import built_once

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def homeless(tmp_path, monkeypatch):
    """Even root can make no folder under a file."""
    (tmp_path / "file").touch(0o700)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "file"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setattr(locations, "SHARED_MEMORY", str(tmp_path / "file"))
    return tmp_path / "temporary" / f"atomsense-{os.getuid()}"


def built(key, builds, **options):
    def build(folder):
        builds.append(key)
        time.sleep(0.02)
        folder.mkdir()
        (folder / "content").write_text(key)

    return built_once("shelf", key, build, lambda folder: (folder / "content").read_text() == key, **options)


def test_a_folder_is_built_once_by_rivals_and_again_when_damaged(homeless):
    builds = []
    with ThreadPoolExecutor(4) as rivals:
        (folder,) = set(rivals.map(lambda _: built("a", builds), range(4)))
    assert builds == ["a"]
    (folder / "content").write_text("")
    assert (built("a", builds) / "content").read_text() == "a"


def test_the_folder_that_was_used_longest_ago_makes_room(homeless):
    builds = []
    for key in "abacab":
        built(key, builds, most_kept=2)
    assert builds == list("abcb")


def test_without_a_home_the_cache_is_a_private_temporary_folder(homeless):
    assert built("a", []) == homeless / "shelf/a"
    assert stat.S_IMODE(homeless.stat().st_mode) == 0o700


@pytest.mark.parametrize("linked", [False, True])
def test_a_temporary_folder_that_others_can_enter_is_not_used(homeless, tmp_path, linked):
    shared = tmp_path / "shared" if linked else homeless
    shared.mkdir()
    shared.chmod(0o755)
    if linked:
        homeless.symlink_to(shared)
    with pytest.raises(InputError, match="Set TMPDIR"):
        built("a", [])
    assert list(shared.iterdir()) == []


def test_with_no_cache_at_all_an_index_in_memory_gives_the_same_suggestions(
    model_folder, homeless, tmp_path, monkeypatch
):
    def suggestions():
        model = atomsense.load(model_folder)
        terms = pl.DataFrame({"name": ["bog ferns", "red acid", "chill"]})
        return [model.suggest(terms, STORED / "format3/release", sources=s).rows() for s in ([], ["DRUGS"])]

    cached = suggestions()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "file"))
    assert suggestions() == cached
