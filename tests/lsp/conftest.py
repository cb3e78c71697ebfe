from contextlib import ExitStack

import pytest

from tests.support.doors import Bridge
from tests.support.lsp import LspClient


@pytest.fixture
def connect():
    """Opens editor windows, and closes them after the test."""
    with ExitStack() as windows:
        yield lambda *folders, **options: windows.enter_context(LspClient(*folders, **options))


@pytest.fixture
def chat(guarded):
    return Bridge.armed(guarded.root)


@pytest.fixture
def editor(guarded, connect):
    return connect(guarded.root)


@pytest.fixture
def denied(guarded, connect):
    """A window in which the fragile file has changed without its partners."""
    guarded.touch_up("src/core.py")
    editor = connect(guarded.root)
    editor.until_decision("DENY")
    return editor
