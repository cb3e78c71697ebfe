import json
import time

import pytest

from cheap_labor.base import storage
from cheap_labor.consent import tokens
from tests.support.doors import Bridge, cli, eventually
from tests.support.repos import CORE, Repo


def test_a_new_folder_waits_for_the_human(guarded):
    guarded.write({"AGENTS.md": "Use tabs."})
    cli("mode", "auto"), cli("base", cwd=guarded.root)
    waiting = Bridge().init(project="~/work/shop")
    assert waiting.line("state") == "waiting"
    assert "session_token:" not in waiting.text
    assert Bridge().init(project=str(guarded.root)).approval == waiting.approval
    assert str(guarded.root) in cli("approve", waiting.approval).stdout
    armed = Bridge().init(project=str(guarded.root))
    assert all(
        part in armed.text
        for part in ("Workflow", "Branch main", "src/ (3)", f"Fragile: {CORE}", "Use tabs.")
    )
    Bridge(armed.line("session_token")).git_status()


def test_tokens_are_hashed_survive_a_restart_and_end_with_revoke(guarded, chat):
    stored = [path.read_bytes() for path in storage.state_path().rglob("*") if path.is_file()]
    assert not any(chat.token.encode() in content for content in stored)
    cli("stop"), cli("base", cwd=guarded.root)
    chat.git_status()
    assert "init" in Bridge().refused("git_status")
    assert "init" in Bridge("guess").refused("git_status")
    cli("revoke", guarded.root), cli("allow", guarded.root)
    assert "revoked" in chat.refused("git_status")


def test_a_token_expires_when_long_unused(chat):
    path = storage.state_path("tokens.json")
    document = json.loads(path.read_text())
    for session in document["data"]["by_hash"].values():
        session["last_used"] = time.time() - tokens.LIFETIME - 1
    path.write_text(json.dumps(document))
    assert "expired" in chat.refused("git_status")


def test_allow_covers_what_lies_below_but_no_hidden_folder(guarded, home):
    (home / "work/.private").mkdir()
    cli("allow", home / "work")
    assert Bridge().init(project=str(guarded.root)).line("session_token")
    assert Bridge().init(project=str(home / "work/.private")).line("state") == "waiting"
    assert "Revoke that too" in cli("revoke", guarded.root, code=1).stderr


@pytest.mark.parametrize(
    "project", ["~", "/", "~/.local/state/cheap-labor", "~/.local", "~/work/shop/.git", "~/.codex"]
)
def test_some_folders_can_never_be_projects(chat, project):
    assert "approve" not in Bridge().refused("init", project=project)


def test_projects_are_found_by_a_rough_name_or_a_path(guarded, chat, home):
    Repo.create(home / "code/clients/billing-service")
    cli("allow", home / "code")
    assert (
        Bridge()
        .find_projects(query="biling service")
        .text.startswith(str(home / "code/clients/billing-service"))
    )
    assert Bridge().find_projects(query="~/work").text == str(guarded.root)
    assert "No allowed project" in Bridge().find_projects(query="/etc").text


def test_create_project_makes_a_repository_once_approved(chat, home):
    waiting = Bridge().create_project(project="~/code/fresh")
    assert not (home / "code").exists()
    cli("approve", waiting.approval)
    assert "no commits yet" in Bridge().init(project="~/code/fresh").text
    assert "exists already" in Bridge().refused("create_project", project="~/work/shop")


def test_the_desktop_is_told_when_nothing_else_would_show_an_approval(guarded, home, monkeypatch):
    Repo(home).write({"bin/notify-send": f'#!/bin/sh\necho "$@" > {home}/notified\n'})
    (home / "bin/notify-send").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=":")
    (home / "other").mkdir()
    cli("allow", home / "other")
    waiting = Bridge().init(project=str(guarded.root))
    eventually(lambda: (home / "notified").exists() and waiting.approval in (home / "notified").read_text())


def test_every_call_is_logged_with_how_it_ended(chat):
    chat.refused("read_file", path="nowhere\nINFO forged")
    log = cli("logs").stdout
    assert "call read_file" in log
    assert "refused read_file" in log
    assert "\nINFO forged" not in log
    assert chat.token not in log
