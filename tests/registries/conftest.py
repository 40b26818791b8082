import pytest
from registries.samples import FORMATS, unpack


@pytest.fixture(params=FORMATS)
def old_project(request, tmp_path, monkeypatch):
    unpack(request.param, tmp_path)
    (tmp_path / "dvc.yaml").touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path
