from contextlib import closing

import pytest

from cheap_labor.project.registry import Projects
from cheap_labor.review import freshness


@pytest.fixture
def project(guarded):
    with closing(Projects()) as projects:
        yield projects.open(guarded.root)


@pytest.fixture
def newest(project):
    return lambda: freshness.newest(project, project.change())
