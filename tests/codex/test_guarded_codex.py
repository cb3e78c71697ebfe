"""The user's own Codex, run from a terminal, meeting the guard through the real hook."""

import json

import pytest

from cheap_labor.codex import hook_events
from cheap_labor.demo.fake_model import patch, say, shell
from tests.support.codex import envelope, update
from tests.support.doors import sidecar_pid
from tests.support.repos import CORE, FORMAT, SCHEMA

CORE_EDIT = update(CORE, "rate = 1", "rate = 2")
PARTNER_EDITS = update(SCHEMA, "fields = 1", "fields = 2"), update(FORMAT, "width = 1", "width = 2")


@pytest.fixture(autouse=True)
def hooked(codex, guarded):
    handlers = [{"type": "command", "command": "cheap-labor hook", "timeout": hook_events.TIMEOUT_SECONDS}]
    hooks = {
        event: [{"matcher": matcher, "hooks": handlers}] for event, matcher in hook_events.EVENTS.items()
    }
    guarded.commit({".codex/hooks.json": json.dumps({"hooks": hooks})})
    codex.trust_project(guarded.root)
    assert len(codex.trust_hooks(guarded.root)) == len(hook_events.EVENTS)


def test_codex_is_denied_and_then_allowed_by_one_sidecar(codex, guarded):
    seen = []

    def noting(reply):
        return lambda _: seen.append((sidecar_pid(), guarded.read(CORE))) or reply

    steps = patch(envelope(CORE_EDIT)), patch(envelope(CORE_EDIT, *PARTNER_EDITS)), say("Finished")
    codex.model.script(*map(noting, steps))
    assert codex.exec(guarded.root).stdout.strip() == "Finished"
    denial = codex.model.requests[1].latest
    assert all(
        words in denial for words in ("blocked", "rounding broke billing", "reverted once", SCHEMA, FORMAT)
    )
    pid = sidecar_pid()
    assert pid and seen == [(pid, "rate = 1\n"), (pid, "rate = 1\n"), (pid, "rate = 2\n")]


def test_a_patch_inside_a_shell_command_is_denied_too(codex, guarded):
    script = f"cd src && apply_patch <<'EOF'\n{envelope(update('core.py', 'rate = 1', 'rate = 2'))}EOF\n"
    codex.model.script(shell(script), say("Gave up"))
    codex.exec(guarded.root)
    assert "rounding broke billing" in codex.model.requests[1].latest
    assert guarded.read(CORE) == "rate = 1\n"


def test_sed_is_caught_at_the_end_of_the_turn(codex, guarded):
    codex.model.script(
        shell(f"sed -i s/1/2/ {CORE}"), say("Early"), patch(envelope(*PARTNER_EDITS)), say("Finished")
    )
    assert codex.exec(guarded.root).stdout.strip() == "Finished"
    assert all(
        words in codex.model.requests[2].latest for words in ("rounding broke billing", SCHEMA, FORMAT)
    )
    assert guarded.read(SCHEMA) == "fields = 2\n"


def test_codex_is_sent_back_only_once(codex, guarded):
    codex.model.script(shell(f"sed -i s/1/2/ {CORE}"), say("Early"), say("Stubborn"))
    assert codex.exec(guarded.root).stdout.strip() == "Stubborn"
    assert len(codex.model.requests) == 3


def test_the_users_own_edit_doesnt_send_codex_back(codex, guarded):
    guarded.touch_up(CORE)
    codex.model.script(shell("echo more >> README.md"), say("Finished"))
    assert codex.exec(guarded.root).stdout.strip() == "Finished"
    assert len(codex.model.requests) == 2
