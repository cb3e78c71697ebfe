import os
import re
import shlex
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect

from cheap_labor.base import environment, state_dirs
from cheap_labor.base.errors import UserError
from cheap_labor.demo import story
from cheap_labor.demo.stage import staged
from cheap_labor.setup import extension
from tests.support.codex import processes_in
from tests.support.doors import cli, eventually
from tests.support.editor import ENTRY, PREFIX, require_editor, window


@pytest.fixture(autouse=True)
def scratch(home, monkeypatch):
    """Where the demo makes its folder."""
    folder = home / "t m p"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def sidecar_is_gone(printed):
    pid = int(re.search(r"One sidecar, pid (\d+)", printed)[1])
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_the_story_is_told_and_leaves_nothing_behind(home, scratch, monkeypatch):
    monkeypatch.setenv("WORKSPACE_JSON_PATH", "/no/such/file")
    has_codex = environment.find_program("codex")
    printed = cli("demo", cwd=home).stdout
    assert "DENY: shop/pricing.py is fragile [VERIFIED]" in printed
    assert "shop/pricing.py:11: " in printed and "Yours stays" in printed
    assert has_codex or "Skipped, as Codex is not on the PATH" in printed
    assert sidecar_is_gone(printed)
    assert not any(scratch.iterdir()) and not os.path.exists(state_dirs.state_folder())


def test_real_codex_is_denied_fails_a_test_and_then_finishes(codex, scratch):
    printed = cli("demo").stdout
    assert "its model is scripted" in printed and "Charge for delivery" in printed
    assert not codex.model.requests, "the user's own Codex set-up was used"
    assert sidecar_is_gone(printed) and not processes_in(scratch)


def test_an_outcome_that_does_not_happen_is_not_told(scratch):
    with staged(scratch) as stage, pytest.raises(UserError, match="expected the hook to deny"):
        (stage.root / ".agents/workspace.json").unlink()
        list(story.through_the_hook(stage))


def test_sockets_that_a_long_path_puts_elsewhere_are_removed_too(scratch):
    with staged(scratch / ("long" * 20)) as stage:
        sockets = state_dirs.socket_folder()
        assert os.path.isdir(sockets) and not sockets.startswith(str(stage.scratch))
    assert not os.path.exists(sockets)


def test_a_missing_editor_is_named_before_anything_starts(scratch, monkeypatch):
    monkeypatch.setenv(extension.CLI_VARIABLE, "no-such-editor")
    done = cli("demo", "--editor", code=1)
    assert "no-such-editor" in done.stderr
    assert not done.stdout and not any(scratch.iterdir())


@pytest.mark.editor
def test_the_editor_opens_on_a_denial_in_a_scratch_profile(home, scratch, monkeypatch):
    require_editor()
    server = [PREFIX / "bin/node", ENTRY, "--config", home / "config.yaml", "--bind-addr", "127.0.0.1:0"]
    server += ["--auth", "none", "--disable-telemetry", "--disable-update-check", "--disable-proxy"]
    code, log = home / "code", home / "demo.log"
    code.write_text(f'#!/bin/sh\nEXTENSIONS_GALLERY={{}} exec {shlex.join(map(str, server))} "$@"\n')
    code.chmod(0o700)
    monkeypatch.setenv(extension.CLI_VARIABLE, str(code))
    with log.open("wb") as output:
        streams = {"stdout": output, "stderr": output}
        demo = subprocess.Popen(["cheap-labor", "demo", "--editor"], start_new_session=True, **streams)
    try:
        listening = re.compile(r"listening on (http://127\S+)")
        eventually(lambda: listening.search(log.read_text()) or demo.poll() is not None, 120)
        assert demo.poll() is None, log.read_text()
        [root] = scratch.glob("cl-demo-*/tea-shop")
        with window(listening.search(log.read_text())[1], root) as editor:
            expect(editor.status("decision")).to_contain_text("DENY")
        assert not os.path.exists(state_dirs.state_folder())
    finally:
        with suppress(ProcessLookupError):
            os.killpg(demo.pid, signal.SIGKILL)
        demo.wait()
        for state in scratch.glob("cl-demo-*/state"):
            cli("stop", env=os.environ | {"CHEAP_LABOR_HOME": str(state)})
