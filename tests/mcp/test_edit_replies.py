"""Renames across a glob, a command after an edit, and what an edit's reply says."""

import os

from tests.support.doors import Bridge, cli
from tests.support.repos import CORE, FORMAT, SCHEMA, Repo


def rename(glob="**", **more):
    return {"glob": glob, "search": "Cart", "replace": "Basket", "whole_word": True, **more}


def test_a_rename_is_one_call_and_one_step(guarded, chat):
    uses = {f"app/m{number}.py": "from cart import Cart\nCart(Carton, my_Cart)\n" for number in range(50)}
    odd = {"wide.txt": "Cart\r\n".encode("utf-16"), "old.txt": b"\xe9 Cart\r", "a.bin": b"\0Cart"}
    guarded.commit(uses | odd | {"CHANGELOG.md": "Cart\n", ".gitignore": "dist/\n"})
    guarded.write({"dist/out.js": "Cart", "untracked.py": "Cart"})
    os.symlink("CHANGELOG.md", guarded.root / "link.md")
    reply = chat.edit_pack(
        writes=[{"path": "new.py", "content": "Cart"}],
        moves=[{"from": "app/m0.py", "to": "lib/m0.py"}],
        edits=[rename(exclude=["CHANGELOG.md"])],
    ).text
    assert 'Replaced "Cart" 104 times in 54 files.' in reply and len(reply) < 1500
    assert guarded.read("lib/m0.py") == "from cart import Basket\nBasket(Carton, my_Cart)\n"
    assert guarded.read("new.py") == guarded.read("untracked.py") == "Basket"
    assert (guarded.root / "wide.txt").read_bytes() == "Basket\r\n".encode("utf-16")
    assert (guarded.root / "old.txt").read_bytes() == b"\xe9 Basket\r"
    assert (guarded.read("CHANGELOG.md"), guarded.read("dist/out.js")) == ("Cart\n", "Cart")
    chat.rollback(id=reply.split('"')[1])
    assert guarded.git("status", "--porcelain") == "?? link.md\n?? untracked.py"


def test_a_rename_names_the_files_that_it_leaves(guarded, chat):
    inner = Repo.create(guarded.root / "vendor")
    inner.commit({"lib.py": "Cart"})
    guarded.write({"a.py": "Cart", ".codex/notes.md": "Cart", "huge.txt": "x" * (11 << 20)})
    reply = chat.edit_pack(edits=[rename()]).text
    assert (
        "no tool may write there: .codex/notes.md" in reply and "too large or unreadable: huge.txt" in reply
    )
    assert "its folder): vendor/lib.py" in reply and inner.read("lib.py") == "Cart"
    chat.edit_pack(edits=[rename("vendor/**")])
    assert inner.read("lib.py") == "Basket"


def test_a_rename_that_can_do_nothing_is_refused_and_probes_no_secret(guarded, chat):
    guarded.write({"settings.py": 'DB_PASSWORD = "hunter2hunter2"\n'})
    assert "selects no file" in chat.refused("edit_pack", edits=[rename("*.rs")])
    assert "either `path`" in chat.refused("edit_pack", edits=[rename(path="README.md")])
    assert "either `path`" in chat.refused("edit_pack", edits=[{"search": "a", "replace": "b"}])
    assert "is empty" in chat.refused("edit_pack", edits=[rename(search="")])
    right, wrong = (
        chat.refused("edit_pack", edits=[rename(search=guess, whole_word=False)]).replace(guess, "")
        for guess in ("hunter", "gather")
    )
    assert right == wrong and "can be replaced in none" in right


def test_a_rename_meets_the_guard(guarded, chat):
    assert "DENY" in chat.refused("edit_pack", edits=[rename(search="rate")])
    assert guarded.git("status", "--porcelain") == ""


def test_the_reply_summarises_and_what_the_chat_wrote_counts_as_seen(guarded, chat):
    guarded.commit({"a.txt": "1\n2\n3\n", "b.txt": "b\n", "c.txt": "c\n", "d.txt": "d\n"})
    reply = chat.edit_pack(
        deletes=["b.txt", "d.txt"],
        moves=[{"from": "c.txt", "to": "e.txt"}],
        writes=[{"path": "new.txt", "content": "line\n" * 900}, {"path": "d.txt", "content": "other\n"}],
        edits=[{"path": "a.txt", "search": "2\n", "replace": "two\nmore\n"}],
    ).text
    for said in ("a.txt (+2 -1)", "b.txt (deleted)", "c.txt -> e.txt", "new.txt (new, 900 lines)"):
        assert said in reply
    assert len(reply) < 300
    assert chat.review_record(verdict="PASS").text.startswith("Recorded")


def test_the_humans_unseen_edits_are_not_reviewed_along_with_the_chats(guarded, chat):
    guarded.commit({"a.txt": "1\n", "b.txt": "1\n"})
    guarded.write({"a.txt": "1\nmine\n", "b.txt": "1\nmine\n"})
    chat.edit_pack(
        edits=[{"path": "a.txt", "search": "1", "replace": "2"}], moves=[{"from": "b.txt", "to": "c.txt"}]
    )
    assert "not shown to you: a.txt, c.txt." in chat.review_record(verdict="PASS").text


def test_edits_plans_and_commits_repeat_no_remark(guarded, chat):
    guarded.commit({"src/AGENTS.md": "Use tabs.\n"})
    replies = [
        chat.edit_pack(
            edits=[{"path": each, "search": old, "replace": new} for each in (CORE, SCHEMA, FORMAT)]
        )
        for old, new in ("12", "23")
    ]
    replies += [chat.plan_write(file="PLAN.md", content=f"Change {CORE}."), chat.git_commit(message="Raise")]
    said = "\n".join(reply.text for reply in replies)
    assert (said.count("rounding broke billing"), said.count("Use tabs.")) == (1, 1)


def test_then_runs_after_the_edit_and_its_failure_undoes_nothing(codex, guarded, chat):
    write = [{"path": "answer", "content": "forty-two\n"}]
    assert "one program's name" in chat.refused("edit_pack", writes=write, then=["cat answer"])
    assert "would do nothing" in chat.refused("edit_pack", writes=write, then=["true", "&&", "false"])
    assert not (guarded.root / "answer").exists()
    reply = chat.edit_pack(writes=write, then=["sh", "-c", "cat answer; exit 3"]).text
    assert "answer (new, 1 line)" in reply and "exit code: 3\nforty-two" in reply
    assert guarded.read("answer") == "forty-two\n"
    assert "forty-two" not in chat.refused("edit_pack", writes=write, then=["cat", "answer"])


def test_then_says_little_when_it_passes_and_all_when_it_fails(codex, guarded, chat):
    passed, failed = (
        chat.edit_pack(writes=[{"path": name, "content": ""}], then=["sh", "-c", f"seq 2000; {name}"]).text
        for name in ("true", "false")
    )
    assert "\n1000\n" in failed and "\n1000\n" not in passed and passed.endswith("\n2000")
    assert "\t1000\n" in chat.read_file(path=passed.split('read_file(path="')[1].split('"')[0]).text


def test_then_waits_for_an_edit_that_asks(codex, guarded):
    chat = Bridge.armed(guarded.root, "auto")
    write = [{"path": ".vscode/tasks.json", "content": "the tasks\n"}]
    waiting = chat.edit_pack(writes=write, then=["cat", ".vscode/tasks.json"])
    cli("approve", waiting.approval)
    assert "exit code: 0\nthe tasks" in chat.job_wait(job=waiting.line("job")).text
