"""Approvals, plans, checkpoints and calls, as ChatGPT causes them and the human answers them."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from cheap_labor.demo.fake_model import shell
from tests.support.doors import Bridge, cli

NOTICE = "window/showMessageRequest"


def titles(question):
    return [action["title"] for action in question["actions"]]


@pytest.fixture
def chat(guarded):
    return Bridge.armed(guarded.root)


@pytest.mark.parametrize(("button", "state"), [("Approve", "done"), ("Deny", "cancelled")])
def test_any_editor_answers_an_approval_in_a_notification(guarded, chat, connect, button, state):
    editor = connect(guarded.root, views=False)
    waiting = chat.write_file(path=".envrc", content="export A=1\n")
    question = editor.answer(NOTICE, {"title": button})
    assert "export A=1" in question["message"]
    assert titles(question) == ["Approve", "Deny"]
    assert chat.job_wait(job=waiting.line("job")).line("state") == state
    assert (guarded.root / ".envrc").exists() == (button == "Approve")


def test_a_long_action_is_shown_in_full_before_it_can_be_approved(guarded, chat, connect):
    waiting = chat.write_file(path=".envrc", content="".join(f"export A{n}=1\n" for n in range(200)))
    editor = connect(guarded.root)
    assert titles(editor.answer(NOTICE, {"title": "Show"})) == ["Show", "Deny"]
    assert "export A199=1" in editor.text_of(editor.received("window/showDocument")["uri"])
    editor.answer(NOTICE, {"title": "Approve"})
    assert chat.job_wait(job=waiting.line("job")).line("state") == "done"


def test_a_closed_notification_answers_nothing_and_the_view_still_can(guarded, chat, connect):
    editor = connect(guarded.root)
    waiting = chat.write_file(path=".envrc", content="[x](command:quit)\n")
    assert "](" not in editor.answer(NOTICE, None)["message"]
    editor.until(lambda: "1 approval waiting" in editor.status("approval"))
    row = editor.row("work", ".envrc")
    editor.run("approve", row["target"])
    assert chat.job_wait(job=waiting.line("job")).line("state") == "done"
    editor.until(lambda: not editor.status("approval"))


def test_an_approval_answered_elsewhere_cannot_be_answered_again(guarded, chat, connect):
    editor = connect(guarded.root)
    waiting = chat.write_file(path=".envrc", content="a\n")
    editor.row("work", ".envrc")

    def too_late(_):
        cli("deny", waiting.approval)
        return {"title": "Approve"}

    editor.answer(NOTICE, too_late)
    assert "No approval" in editor.received("window/showMessage")["message"]
    assert not (guarded.root / ".envrc").exists()


def test_a_folder_that_no_window_has_open_is_asked_about_too(home, guarded, repo, connect):
    editor = connect(guarded.root)
    assert Bridge().call("init", project=str(repo.root)).line("state") == "waiting"
    editor.row("work", f"in {repo.root}")
    editor.answer(NOTICE, {"title": "Approve"})
    editor.until(lambda: not editor.status("approval"))
    assert Bridge().init(project=str(repo.root)).line("session_token")


@pytest.mark.parametrize("below", ["", "src"])
def test_the_plan_and_recent_calls_follow_the_chat(guarded, connect, below):
    editor, chat = connect(guarded.root), Bridge.armed(guarded.root / below)
    chat.plan_write(file="TASKS.md", content="# Tasks\n- [ ] Add the fee\n- [ ] Test it\n")
    chat.task_update(task="Add the fee", status="done")
    chat.refused("read_file", path="nowhere.py")
    editor.row("work", "Plan", "1 of 2 done")
    editor.row("work", "read_file", "refused")
    editor.run("open", editor.row("work", "Test it")["target"])
    shown = editor.received("window/showDocument")
    assert shown["uri"] == (guarded.root / below / ".codex-bridge/TASKS.md").as_uri()
    assert shown["selection"]["start"]["line"] == 2


def test_a_command_can_be_approved_for_good(guarded, codex, chat, connect):
    cli("mode", "careful")
    editor = connect(guarded.root)
    waiting = chat.run_command(command="touch", args=["made"], access="write")
    assert "touch made" in editor.answer(NOTICE, {"title": "Always Approve"})["message"]
    assert chat.job_wait(job=waiting.line("job")).line("state") == "done"
    assert "state: waiting" not in chat.run_command(command="touch", args=["made"], access="write").text


def test_a_job_shows_its_steps_tokens_and_the_quota_until_it_is_cancelled(guarded, codex, chat, connect):
    editor = connect(guarded.root)
    limits = {"used-percent": "37", "window-minutes": "300", "reset-at": str(int(time.time()) + 3600)}
    headers = {f"x-codex-primary-{name}": value for name, value in limits.items()}
    codex.model.script(replace(shell("echo new > made.txt"), headers=headers), shell("sleep 600"))
    with ThreadPoolExecutor() as chats:
        chats.submit(chat.call, "implement", task="Make a file")
        editor.row("work", "sleep 600")
        editor.row("work", "tokens")
        editor.until(lambda: "Codex 63% left" in editor.status("quota"))
        assert "Make a file" in editor.status("job")
        job = editor.row("work", "Make a file")
        editor.run("cancelJob", job["target"])
    editor.row("work", "Make a file", "cancelled")
    guarded.write({"made.txt": "edited later\n", "later.txt": "the user's\n"})
    editor.run("openJobChange", job["target"])
    [made] = editor.received("cheapLabor/showChanges")["files"]
    assert (made["uri"], made["before"]) == ((guarded.root / "made.txt").as_uri(), None)
    assert editor.text_of(made["after"]) == "new\n"
    editor.run("showJob", job["target"])
    assert "echo new > made.txt" in editor.text_of(editor.received("window/showDocument")["uri"])
