import os
import shutil
import sys
from pathlib import Path

import pytest

from cheap_labor.base import environment
from cheap_labor.tunnel import service
from tests.support.setup import STAND_IN, put_on_path


@pytest.fixture(autouse=True)
def programs(home, monkeypatch):
    """A PATH without the developer's own editor, Homebrew or tunnel-client."""
    (home / "bin").mkdir()
    (home / "bin/cheap-labor").symlink_to(Path(sys.executable).with_name("cheap-labor"))
    for name in ("git", "sh", "bash", "jq", "node", "sed", "grep", "dirname", "rm", "rmdir", "cat", "ls"):
        if found := shutil.which(name):
            (home / "bin" / name).symlink_to(found)
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.setattr(environment, "_USUAL_PATH", ())
    yield
    service.stop()


@pytest.fixture
def tunnel_client(programs):
    return put_on_path("tunnel-client", STAND_IN)


@pytest.fixture
def no_program():
    """Skips where a program lies in a folder that cheap-labor searches whatever the PATH."""

    def require(name):
        if shutil.which(name, path=os.pathsep.join(("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin"))):
            pytest.skip(f"{name} is installed on this machine")

    return require
