import os
import re

import psutil
import pytest

from cheap_labor.base import environment, places
from cheap_labor.base.errors import UserError
from cheap_labor.demo import story
from cheap_labor.demo.stage import staged
from cheap_labor.setup import extension
from tests.support.codex import processes_in
from tests.support.doors import cli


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
    assert "All three files are as they were." in printed
    assert has_codex or "Skipped, as Codex is not on the PATH" in printed
    assert sidecar_is_gone(printed)
    assert not any(scratch.iterdir()) and not os.path.exists(places.state_folder())


def test_real_codex_is_denied_fails_a_test_and_then_finishes(codex, scratch):
    printed = cli("demo").stdout
    assert "its model is scripted" in printed and "Charge for delivery" in printed
    assert not codex.model.requests, "the user's own Codex set-up was used"
    assert sidecar_is_gone(printed) and not processes_in(scratch)


def test_an_outcome_that_does_not_happen_is_not_told(scratch):
    with staged(scratch) as stage, pytest.raises(UserError, match="expected the hook to deny"):
        (stage.root / ".agents/workspace.json").unlink()
        list(story.through_the_hook(stage))


def test_a_missing_editor_is_named_before_anything_starts(scratch, monkeypatch):
    monkeypatch.setenv(extension.CLI_VARIABLE, "no-such-editor")
    done = cli("demo", "--editor", code=1)
    assert "no-such-editor" in done.stderr
    assert not done.stdout and not any(scratch.iterdir())
