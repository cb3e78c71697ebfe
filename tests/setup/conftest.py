import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from cheap_labor.base import environment, state_dirs
from cheap_labor.tunnel import service
from tests.support.setup import REAL_CLIENT, STAND_IN, put_on_path
from tests.support.tunnel_service import running_tunnel_service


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
    _end_starting_sidecars(home)


def _end_starting_sidecars(home):
    """One that the supervisor has just started has no socket yet, so `cheap-labor stop` would miss it."""
    if os.path.exists(state_dirs.sidecar_socket()):
        return
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if "cheap_labor.daemon" in process.cmdline() and process.environ().get("HOME") == str(home):
                process.kill()


@pytest.fixture
def openai():
    """OpenAI's end of the tunnel."""
    with running_tunnel_service() as running:
        yield running


@pytest.fixture
def tunnel_client(programs, openai):
    return put_on_path("tunnel-client", openai.script_for(STAND_IN))


@pytest.fixture(params=["stand-in", "real"])
def either_client(request, programs, openai):
    if request.param == "real" and not REAL_CLIENT:
        pytest.skip("tunnel-client is not installed")
    put_on_path("tunnel-client", openai.script_for([REAL_CLIENT] if request.param == "real" else STAND_IN))


@pytest.fixture
def no_program():
    """Skips where a program lies in a folder that cheap-labor searches whatever the PATH."""

    def require(name):
        if shutil.which(name, path=os.pathsep.join(("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin"))):
            pytest.skip(f"{name} is installed on this machine")

    return require
