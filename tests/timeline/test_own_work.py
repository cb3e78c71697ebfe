"""A chat's rollback takes that chat's work, and nobody else's."""

import subprocess

from tests.support.doors import Bridge, cli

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
