import shutil

import pytest
from projects import Project


@pytest.fixture(scope="session")
def finished(tmp_path_factory, params):
    """A project of one release after its first run. Tests that change it take a copy."""
    project = Project.create(tmp_path_factory.mktemp("one") / "project", params, releases=1)
    project.repro()
    project.commit()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return Project(shutil.copytree(finished.root, tmp_path / "project copy", symlinks=True))
