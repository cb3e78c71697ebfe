from contextlib import closing

import pytest

from cheap_labor.project.registry import Projects
from cheap_labor.review import freshness
from tests.support.reviewer import stand_in_provider


@pytest.fixture
def provider(monkeypatch):
    with stand_in_provider() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def project(guarded):
    with closing(Projects()) as projects:
        yield projects.open(guarded.root)


@pytest.fixture
def newest(project):
    return lambda: freshness.newest(project, project.change())
