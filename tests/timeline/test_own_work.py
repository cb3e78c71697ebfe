"""A chat's rollback takes that chat's work, and nobody else's."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

from cheap_labor.timeline import stores
from tests.support.doors import Bridge, cli
from tests.support.repos import Repo

TEXT = "".join(f"line {number}\n" for number in range(1, 9))


def test_the_humans_edits_and_new_files_stay(guarded, chat):
    guarded.commit({"text.txt": TEXT})
    saved = chat.checkpoint().line("checkpoint")
    chat.edit_file(path="text.txt", search="line 2", replace="by the chat")
    guarded.write({"text.txt": guarded.read("text.txt").replace("line 3", "by hand"), "notes.md": "mine"})
    reply = chat.rollback(id=saved).text
    assert (guarded.read("text.txt"), guarded.read("notes.md")) == (TEXT.replace("line 3", "by hand"), "mine")
    assert "Kept what the user changed: notes.md, text.txt" in reply


def test_a_conflict_changes_nothing_and_says_where(guarded, chat):
    guarded.commit({"text.txt": TEXT})
    chat.checkpoint()
    chat.edit_pack(
        edits=[{"path": "text.txt", "search": "line 5", "replace": "by the chat"}],
        writes=[{"path": "new.txt", "content": "x"}],
    )
    guarded.write({"text.txt": guarded.read("text.txt").replace("by the chat", "by both")})
    assert "at text.txt:5." in chat.refused("rollback")
    assert (guarded.root / "new.txt").exists() and "by both" in guarded.read("text.txt")
    chat.rollback(paths=["new.txt"])
    assert not (guarded.root / "new.txt").exists()


def test_each_chat_undoes_its_own_work_from_its_own_checkpoint(guarded, chat):
    guarded.commit({"src/text.txt": TEXT})
    other = Bridge.armed(guarded.root / "src")
    chat.checkpoint()
    chat.edit_file(path="src/text.txt", search="line 1", replace="first chat")
    assert "no checkpoint or job of this chat's" in other.refused("rollback")
    other.checkpoint(note="the newest")
    other.edit_file(path="text.txt", search="line 8", replace="second chat")
    assert "Kept what chat " in chat.rollback().text
    assert guarded.read("src/text.txt") == TEXT.replace("line 8", "second chat")
    other.rollback()
    assert guarded.read("src/text.txt") == TEXT


def test_the_list_says_who_did_what(guarded, chat):
    chat.checkpoint(note="start")
    guarded.write({"notes.md": "mine"})
    chat.write_file(path="new.txt", content="x")
    edit, human, checkpoint = cli("checkpoints", cwd=guarded.root).stdout.splitlines()
    assert " chat " in edit and edit.endswith("edit  new.txt") and checkpoint.endswith("checkpoint  start")
    assert human.endswith("you  files  notes.md")
    assert "this chat  edit  new.txt" in chat.checkpoints().text


def test_the_terminal_restores_the_state_before_a_run_of_edits(guarded, chat):
    first = chat.write_file(path="a", content="x").text.split('rollback(id="')[1][:8]
    chat.write_file(path="b", content="x")
    guarded.write({"c": "by hand"})
    assert "Takes back what you changed: c" in cli("rollback", first, cwd=guarded.root).stdout
    assert guarded.git("status", "--porcelain") == ""


def stop_on_a_conflict(repo, *command):
    assert subprocess.run(["git", *command], cwd=repo.root, capture_output=True).returncode == 1


def diverge(repo):
    repo.commit({"text.txt": TEXT})
    repo.git("checkout", "-qb", "theirs")
    repo.commit({"text.txt": "theirs\n", "incoming.txt": "theirs\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"text.txt": "ours\n"})


def test_what_a_merge_brought_stays_whoever_rolls_back(guarded, chat):
    diverge(guarded)
    chat.checkpoint()
    chat.write_file(path="new.txt", content="x")
    stop_on_a_conflict(guarded, "merge", "theirs")
    conflicted = guarded.read("text.txt")
    chat.edit_file(path="text.txt", search="=======", replace="half resolved")
    chat.rollback()
    assert guarded.read("text.txt") == conflicted and not (guarded.root / "new.txt").exists()
    assert (
        "the merge under way brought it): incoming.txt, text.txt" in cli("rollback", cwd=guarded.root).stdout
    )
    assert (guarded.read("text.txt"), guarded.read("incoming.txt")) == (conflicted, "theirs\n")


def test_what_a_rebase_brought_stays(guarded, chat):
    diverge(guarded)
    chat.checkpoint()
    stop_on_a_conflict(guarded, "rebase", "theirs")
    assert "the rebase under way" in cli("rollback", cwd=guarded.root).stdout
    assert "<<<<<<<" in guarded.read("text.txt") and guarded.read("incoming.txt") == "theirs\n"


def test_a_sparse_checkout_keeps_what_it_shows_and_hides(guarded, chat):
    guarded.commit({"api/a.py": "api\n", "web/b.py": "web\n"})
    guarded.git("sparse-checkout", "set", "src", "web", ".agents")
    assert "sparse checkout hides" in chat.refused("write_file", path="api/a.py", content="new")
    chat.checkpoint()
    guarded.git("sparse-checkout", "set", "src", "api", ".agents")
    chat.rollback()
    assert "the sparse checkout decides): api/a.py, web/b.py" in cli("rollback", cwd=guarded.root).stdout
    assert guarded.read("api/a.py") == "api\n" and not (guarded.root / "web").exists()


def test_a_rewrite_from_a_stale_read_is_refused_until_the_file_is_read_again(guarded, chat):
    rewrite = {"deletes": ["README.md"], "writes": [{"path": "README.md", "content": "rewritten\n"}]}
    chat.read_file(path="README.md")
    guarded.touch_up("README.md")
    chat.edit_file(path="README.md", search="Shop", replace="Store")
    cli("stop"), cli("jobs")
    assert "README.md was changed by the user since" in chat.refused("edit_pack", **rewrite)
    assert guarded.read("README.md") == "# Store\n# changed\n"
    chat.read_file(path="README.md")
    chat.edit_file(path="README.md", search="Store", replace="Market")
    chat.edit_pack(**rewrite)
    guarded.touch_up("README.md")
    assert "changed by the user" in chat.refused("edit_pack", deletes=["README.md"])


def test_a_plan_that_the_human_edited_isnt_overwritten_unread(guarded, chat):
    chat.plan_write(file="PLAN.md", content="first\n")
    Bridge.armed(guarded.root).plan_write(file="PLAN.md", content="another chat's\n")
    chat.plan_write(file="PLAN.md", content="second\n")
    guarded.touch_up(".codex-bridge/PLAN.md")
    assert "plan_read" in chat.refused("plan_write", file="PLAN.md", content="third\n")
    chat.plan_read()
    chat.plan_write(file="PLAN.md", content="third\n")


def test_an_ignored_report_that_both_rewrote_holds_up_nothing(guarded, author):
    guarded.commit({".gitignore": ".coverage\n"})
    chat = author(guarded.root)
    step = chat.run({"README.md": "new\n", ".coverage": "\0the chat's"})
    guarded.write({".coverage": "\0the human's"})
    assert "someone else has changed it since): .coverage" in str(chat.undo(step))
    assert (guarded.read("README.md"), guarded.read(".coverage")) == ("# Shop\n", "\0the human's")


def test_an_undo_follows_the_humans_move_and_new_line_ends(guarded, author):
    guarded.commit({"text.txt": TEXT})
    chat = author(guarded.root)
    step = chat.replace("text.txt", "line 2", "by the chat")
    guarded.git("mv", "text.txt", "moved.txt")
    chat.checkpoint()
    moved = guarded.root / "moved.txt"
    moved.write_bytes(moved.read_bytes().replace(b"\n", b"\r\n"))
    chat.undo(step)
    assert moved.read_bytes() == TEXT.replace("\n", "\r\n").encode()
    assert not (guarded.root / "text.txt").exists()


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_a_database_that_a_server_holds_open_is_never_broken(guarded, chat, journal):
    with closing(sqlite3.connect(guarded.root / "dev.db", isolation_level=None)) as server:
        server.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE t (x); INSERT INTO t VALUES (1)")
        chat.checkpoint()
        server.execute("INSERT INTO t VALUES (2)")
        reply = cli("rollback", cwd=guarded.root).stdout
        server.execute("INSERT INTO t VALUES (3)")
    with closing(sqlite3.connect(guarded.root / "dev.db")) as later:
        rows = [x for (x,) in later.execute("SELECT x FROM t")]
    if journal == "wal":
        assert "a running program has it locked" in reply and rows == [1, 2, 3]
    else:
        assert "restore dev.db" in reply and rows == [1, 3]


def test_neither_a_partial_read_nor_a_move_gets_past_a_stale_one(guarded, chat):
    guarded.commit({"text.txt": TEXT})
    chat.read_file(path="text.txt")
    guarded.write({"text.txt": f"{TEXT}by hand\n"})
    chat.read_file(paths=["text.txt:1-3"])
    assert "changed by the user" in chat.refused("edit_pack", deletes=["text.txt"])
    assert "changed by the user" in chat.refused("edit_pack", moves=[{"from": "text.txt", "to": "x.txt"}])


def test_projects_that_were_opened_first_join_the_timeline_of_their_folder(home, author):
    inner = [Repo.create(home / "both" / name) for name in ("api", "web")]
    chats, steps = [author(repo.root, repo.root.name) for repo in inner], []
    for repo, chat in zip(inner, chats, strict=True):
        repo.commit({"text.txt": TEXT})
        steps.append(chat.replace("text.txt", "line 2", f"by {chat.name}"))
    outer = author(home / "both", "outer")
    outer.replace("web/text.txt", "line 5", "by outer")
    assert list(stores.sizes()) == [str(home / "both")]
    assert "Kept what chat oute changed" in str(chats[1].undo(steps[1]))
    chats[0].undo(steps[0])
    assert [repo.read("text.txt") for repo in inner] == [TEXT, TEXT.replace("line 5", "by outer")]
