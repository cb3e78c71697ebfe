"""The human uses git while a chat's command or job runs, in the project or in a repository inside it."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from cheap_labor.demo.fake_model import patch
from tests.support.codex import DONE, envelope, implement, meanwhile, update
from tests.support.doors import Bridge, cli, eventually
from tests.support.repos import Repo
from tests.support.timeline import contents

TEXT = "".join(f"line {number}\n" for number in range(1, 9))
LOCAL = ("-c", "protocol.file.allow=always")


@contextmanager
def during_a_command(bridge, repo, script=""):
    """Gives a list that holds the command's reply once the block has ended."""
    waits = "touch began; until [ -e began.go ]; do sleep 0.05; done; rm began began.go; echo x > made"
    replies = []
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(bridge.run_command, command="sh", args=["-c", script + waits])
        eventually((repo.root / "began").exists)
        time.sleep(0.02)  # past the tick of the clock that dates files
        try:
            yield replies
        finally:
            repo.write({"began.go": ""})
    replies.append(reply.result())


@pytest.fixture
def shop(guarded, home):
    """With a branch `other`, a stash, and a submodule that isn't checked out."""
    library = Repo.create(home / "library")
    library.commit({"lib.py": "x = 1\n", ".vscode/tasks.json": "{}\n"})
    guarded.git(*LOCAL, "submodule", "add", "-q", str(library.root), "vendor/lib")
    guarded.commit({"text.txt": TEXT, "old.txt": "old\n"})
    guarded.git("submodule", "deinit", "-q", "--all")
    guarded.git("checkout", "-qb", "other")
    guarded.commit({"text.txt": TEXT.replace("line 1", "upstream")})
    guarded.git("checkout", "-q", "main")
    guarded.write({"text.txt": TEXT.replace("line 8", "unfinished"), "notes.md": "mine\n"})
    guarded.git("stash", "-qu")
    return guarded


@pytest.mark.parametrize(
    "commands",
    [
        ["stash pop -q"],
        ["stash apply -q", "status"],
        ["stash pop -q", "rebase -q --autostash other"],
        ["mv old.txt new.txt"],
        ["rm -q old.txt"],
        ["checkout other -- text.txt", "add -u", "status"],
        ["worktree add -q .worktrees/f other"],
        [" ".join([*LOCAL, "submodule update -q --init"])],
    ],
    ids="; ".join,
)
def test_what_the_humans_git_does_during_a_command_is_theirs(shop, bridge, commands):
    with during_a_command(bridge, shop) as replies:
        for command in commands:
            shop.git(*command.split())
        theirs = {name: content for name, content in contents(shop.root).items() if name != "began"}
    assert "1 file changed: made" in replies[0].text
    undone = bridge.rollback(id=replies[0].line("checkpoint"))
    if "rebase" in commands[-1]:  # HEAD has moved
        bridge.approved(undone)
    assert contents(shop.root) == theirs


def test_a_commands_change_stays_its_own_though_the_human_commits_it(guarded, bridge):
    with during_a_command(bridge, guarded, "echo more >> README.md; ") as replies:
        guarded.git("commit", "-qam", "All")
    assert "2 files changed: made, README.md" in replies[0].text


def test_what_a_merge_brought_to_a_repository_inside_stays(home):
    inner = Repo.create(home / "work/both/api")
    inner.commit({"text.txt": TEXT})
    inner.git("checkout", "-qb", "other")
    inner.commit({"text.txt": "theirs\n", "incoming.txt": "x"})
    inner.git("checkout", "-q", "main")
    inner.commit({"text.txt": "ours\n"})
    Bridge.armed(inner.root.parent).checkpoint()
    assert subprocess.run(["git", "merge", "other"], cwd=inner.root, capture_output=True).returncode == 1
    merging = contents(inner.root)
    assert "the merge under way" in cli("rollback", cwd=inner.root.parent).stdout
    assert contents(inner.root) == merging


def test_a_switch_of_branch_in_a_repository_inside_stops_the_job(bridge, codex, guarded):
    inner = Repo.create(guarded.root / "api")
    inner.commit({"a.txt": "old\n", "b.txt": "old\n"})
    first, second = (patch(envelope(update(f"api/{name}", "old", "new"))) for name in ("a.txt", "b.txt"))
    codex.model.script(first, meanwhile(lambda: inner.git("checkout", "-qb", "other"), second), DONE)
    answer = implement(bridge)
    assert answer.line("state") == "incomplete" and "the branch changed under it in api" in answer.text
    assert inner.read("b.txt") == "old\n"


def test_a_stash_of_the_jobs_work_stops_it(bridge, codex, guarded):
    first = patch(envelope(update("README.md", "# Shop", "# Store")))
    codex.model.script(first, meanwhile(lambda: guarded.git("stash", "-q")))
    answer = implement(bridge)
    assert answer.line("state") == "incomplete" and "its changes were stashed: README.md" in answer.text


def test_a_change_to_a_secret_file_cannot_be_a_sandboxed_commands(guarded, bridge):
    guarded.write({".env": "TOKEN=hunter2hunter2\n"})
    with during_a_command(bridge, guarded) as replies, (guarded.root / ".env").open("a") as file:
        file.write("PORT=1\n")
    bridge.rollback(id=replies[0].line("checkpoint"))
    assert guarded.read(".env").endswith("PORT=1\n") and not (guarded.root / "made").exists()


def test_a_repeated_command_runs_again_once_the_human_has_changed_a_file(guarded, bridge):
    assert "# Shop" in bridge.run_command(command="cat", args=["README.md"]).text
    guarded.write({"README.md": "by hand\n"})
    again = bridge.run_command(command="cat", args=["README.md"]).text
    assert "by hand" in again and "repeats" not in again


def test_no_undo_brings_back_the_markers_of_an_aborted_merge(shop, author):
    shop.commit({"text.txt": TEXT.replace("line 1", "ours")})
    assert subprocess.run(["git", "merge", "other"], cwd=shop.root, capture_output=True).returncode == 1
    chat = author(shop.root)
    step = chat.run({"text.txt": TEXT.replace("line 1", "ours")})
    time.sleep(0.02)
    shop.git("merge", "--abort")
    assert "resolved for is over): text.txt" in str(chat.undo(step))
    assert shop.git("status", "--porcelain") == ""


def test_an_undo_says_that_the_work_was_stashed(guarded, author):
    chat = author(guarded.root)
    step = chat.replace("README.md", "Shop", "Store")
    time.sleep(0.02)
    guarded.git("stash", "-q")
    assert "have been stashed" in str(chat.undo(step))
