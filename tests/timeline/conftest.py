import pytest

from cheap_labor.state import SidecarState
from tests.support.doors import Bridge
from tests.support.sandbox_fixtures import bridge  # noqa: F401
from tests.support.timeline import Author


@pytest.fixture
def author():
    """Makes authors who share one sidecar state."""
    sidecar = SidecarState()
    yield lambda folder, name="aaaa0001": Author(sidecar, folder, name)
    sidecar.close()


@pytest.fixture
def chat(guarded):
    """A chat on the bridge, in the default mode."""
    return Bridge.armed(guarded.root)
