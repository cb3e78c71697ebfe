from contextlib import closing

import pytest

from cheap_labor.project.registry import Projects
from tests.support.reviewer import newest_review


@pytest.fixture
def project(guarded):
    with closing(Projects()) as projects:
        yield projects.open(guarded.root)


@pytest.fixture
def newest(project):
    return lambda: newest_review(project)
