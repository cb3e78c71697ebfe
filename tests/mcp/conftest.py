import pytest

from tests.support.doors import Bridge


@pytest.fixture
def chat(guarded):
    """A chat armed on `guarded`, in auto mode."""
    return Bridge.armed(guarded.root, "auto")
