"""Commands where the system has no namespaces or mounts for us. The sidecar runs in the test's process."""

import pytest

from cheap_labor.actions.run_command import start_command
from cheap_labor.process.execution import Command
from cheap_labor.sandbox import bubblewrap
from cheap_labor.state import SidecarState
from tests.support.sandbox_fixtures import no_namespace  # noqa: F401

pytestmark = pytest.mark.usefixtures("no_namespace")


@pytest.fixture
def sidecar(codex):
    yield (state := SidecarState())
    state.close()


@pytest.fixture
def run(sidecar, guarded):
    def start(script, **options):
        command = Command(["sh", "-c", script], guarded.root, 60)
        job = start_command(sidecar, sidecar.workdir(guarded.root), sidecar.chats.of("a"), command, **options)
        job.wait(60, or_news=True)
        return job

    return start


def test_the_human_is_asked_once_about_a_secret_file_that_cannot_be_masked(
    sidecar, run, guarded, monkeypatch
):
    monkeypatch.setattr(bubblewrap, "find", lambda codex, path: None)
    guarded.write(dict.fromkeys((".env", "src/.env"), "DB_PASSWORD=kq83-Zr71-mmw2\n"))
    for name, approve in ((".env", True), ("src/.env", False)):
        assert "cheap-labor approve" in run(f"grep -q kq83 {name}").record.result
        [question] = sidecar.jobs.active()
        sidecar.gate.answer(question.approvals[0].id, approve=approve)
        question.wait(30)
        assert (run(f"grep -q kq83 {name}").record.data.exit_code == 0) == approve
        assert not sidecar.gate.waiting()


def test_the_reply_says_what_is_different_or_unavailable(run):
    assert "XDG_CACHE_HOME and other" in run("echo $XDG_CACHE_HOME; exit 1").record.result
    server = run("python3 -m http.server 8000", background=True)
    assert "start it with network=true" in "\n".join(server.live.take_news())
    assert server.record.data.urls == []
