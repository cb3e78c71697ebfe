"""Sensitive names that appear while sandboxed code may write: when the sidecar dies, and the user's own."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from cheap_labor.base import storage
from cheap_labor.demo.fake_model import shell
from tests.support.codex import ended, processes_in, running_job
from tests.support.doors import cli, eventually, sidecar_pid

PLANT = "mkdir .vscode src/.codex; echo x > .vscode/tasks.json; echo x > src/.codex/hooks.json"
UNTIL_GO = "touch began; until [ -e go ]; do sleep 0.05; done"


@contextmanager
def under_way(bridge, guarded, tool, **arguments):
    cli("mode", "auto")
    with ThreadPoolExecutor() as pool:
        call = pool.submit(bridge.call, tool, **arguments)
        eventually((guarded.root / "began").exists)
        yield call


def command(bridge, guarded, script):
    return under_way(bridge, guarded, "run_command", command="sh", args=["-c", script], access="write")


def approval():
    """The id and the text of the one question that waits."""
    text = cli("approve").stdout
    return text[1:7], text


@pytest.mark.parametrize("by_codex", [False, True])
def test_new_protected_names_are_set_aside_even_if_the_sidecar_is_killed(bridge, codex, guarded, by_codex):
    guarded.write({".idea/users.xml": "", os.fsdecode(b"old/caf\xe9/.envrc"): ""})
    script = f"{PLANT}; {UNTIL_GO}"
    codex.model.script(shell(script, yield_time_ms=30_000))
    with (
        under_way(bridge, guarded, "implement", task="Do it.")
        if by_codex
        else command(bridge, guarded, script)
    ):
        job = running_job()
        os.kill(sidecar_pid(), signal.SIGKILL)
    eventually(lambda: not any((guarded.root / name).exists() for name in (".vscode", "src/.codex", ".aws")))
    guarded.write({".envrc": "made by the user afterwards\n"})
    assert "lost" in cli("jobs").stdout
    assert ".vscode, src/.codex appeared while" in bridge.job_wait(job=job).text
    assert "Put back .vscode\n" in approval()[1]
    assert (guarded.root / ".envrc").exists() and (guarded.root / ".idea/users.xml").exists()


def test_the_next_sidecar_sets_them_aside_if_nothing_else_was_left_to(bridge, guarded):
    with command(bridge, guarded, f"{PLANT}; {UNTIL_GO}"):
        sidecar = psutil.Process(sidecar_pid())
        [recovery] = [
            each
            for each in sidecar.children()
            if "cheap_labor.sandbox.quarantine.crash_recovery" in each.cmdline()
        ]
        recovery.kill()
        sidecar.kill()
    eventually(lambda: not processes_in(guarded.root))
    assert (guarded.root / ".vscode").exists()
    cli("jobs")
    assert not (guarded.root / ".vscode").exists()


def test_the_user_is_asked_whether_a_new_vscode_folder_was_their_own(bridge, guarded):
    settings = '{"editor.tabSize": 3}\n'
    with command(bridge, guarded, UNTIL_GO) as call:
        guarded.write({".vscode/settings.json": settings, "src/.codex/config.toml": "", "go": ""})
        assert "cp -R" in ended(bridge, call.result()).text
    assert not (guarded.root / ".vscode").exists()
    approval_id, question = approval()
    assert settings in question and ".codex" not in question

    (guarded.root / "go").unlink()
    (guarded.root / "began").unlink()
    with command(bridge, guarded, UNTIL_GO + " ") as call:
        cli("approve", approval_id)
        guarded.write({"go": ""})
        assert "was moved" not in ended(bridge, call.result()).text
    eventually((guarded.root / ".vscode/settings.json").exists)
    assert guarded.read(".vscode/settings.json") == settings
    assert not list(storage.state_path("watches").glob("*.json"))


@pytest.mark.parametrize("script", ["ln -s src .vscode", "printf '\\0' > .envrc", "seq 99999 > .envrc"])
def test_what_cant_be_shown_whole_isnt_offered_back(bridge, script):
    cli("mode", "auto")
    assert (
        "was moved"
        in ended(bridge, bridge.run_command(command="sh", args=["-c", script], access="write")).text
    )
    assert "Nothing is waiting" in approval()[1]
