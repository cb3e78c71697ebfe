"""What the timeline holds, how large it grows, and what happens when its disk fails."""

import os
import random
import sqlite3
import subprocess
import time
import tracemalloc
from contextlib import closing

import pytest

from cheap_labor.base import settings, storage
from cheap_labor.base.errors import UserError
from cheap_labor.timeline import database, listing, stores
from tests.support.doors import Bridge, cli
from tests.support.timeline import contents


def size_of(root):
    return stores.sizes()[str(root)]


def test_many_small_edits_of_a_large_file_are_stored_as_deltas(repo, author):
    seeded = random.Random(1)
    repo.write({"big.txt": "".join(f"{number}:{seeded.randbytes(16).hex()}\n" for number in range(28_000))})
    chat, before = author(repo.root), contents(repo.root)
    steps = [chat.replace("big.txt", f"\n{number}:", f"\n{number}=") for number in range(500, 20_500, 500)]
    assert size_of(repo.root) < 4 << 20
    chat.undo(steps[0])
    assert contents(repo.root) == before


def test_the_oldest_steps_go_first_and_checkpoints_stay(repo, author):
    settings.change("timeline_mb", "6")
    seeded, chat = random.Random(2), author(repo.root)
    named, steps = {}, []
    for number in range(30):
        with chat.command() as step:
            repo.write({"dev.db": seeded.randbytes(500_000), f"note{number}": "x"})
        steps.append(step)
        if number in (2, 9):
            named[chat.checkpoint()] = contents(repo.root)
        assert size_of(repo.root) < 7 << 20
    assert listing.lookup(repo.root, steps[0]) is None
    chat.undo(steps[-2])
    assert not (repo.root / "note28").exists() and (repo.root / "note27").exists()
    for checkpoint, then in reversed(named.items()):
        chat.restore(checkpoint)
        assert contents(repo.root) == then
    assert f"Timeline of {repo.root}: " in cli("status").stdout


def test_a_changing_database_doesnt_cost_the_history_of_the_source(guarded, author):
    settings.change("timeline_mb", "8")
    seeded, chat = random.Random(3), author(guarded.root)
    steps = []
    for number in range(12):
        guarded.write({"dev.db": seeded.randbytes(1_100_000)})
        steps.append(chat.write(f"{number}.py", "x"))
    assert size_of(guarded.root) < 9 << 20
    assert (
        "dropped to fit `timeline_mb`): dev.db" in chat.action(steps[0], everyone=True).preview().describe()
    )
    chat.undo(steps[0])
    assert guarded.git("status", "--porcelain") == "?? dev.db"


def test_a_file_that_outgrew_the_limit_comes_back_once_it_is_moved_away(guarded, author):
    settings.change("timeline_mb", "4")
    chat = author(guarded.root)
    step = chat.run({"README.md": "x" * 2_000_000})
    assert "move it away" in str(chat.undo(step))
    (guarded.root / "README.md").unlink()
    chat.undo(step)
    assert guarded.read("README.md") == "# Shop\n"


def test_memory_doesnt_grow_with_a_files_size(repo, author):
    with open(repo.root / "large.bin", "wb") as file:
        file.truncate(60 << 20)
    chat = author(repo.root)
    tracemalloc.start()
    try:
        with chat.command() as step:
            os.truncate(repo.root / "large.bin", 50 << 20)
        chat.undo(step)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (repo.root / "large.bin").stat().st_size == 60 << 20 and peak < 15 << 20


@pytest.mark.parametrize(
    ("files", "is_saved"),
    [
        (["package.json", "node_modules/x"], False),
        (["out/CACHEDIR.TAG", "out/x"], False),
        (["env/pyvenv.cfg", "env/lib/x"], False),
        (["node_modules/x"], True),
        (["target/x"], True),
        (["build/x"], True),
    ],
)
def test_only_evidence_makes_a_folder_tool_output(repo, author, files, is_saved):
    repo.write(dict.fromkeys(files, "x"))
    chat = author(repo.root)
    with chat.command() as step:
        (repo.root / files[-1]).unlink()
    chat.undo(step)
    assert (repo.root / files[-1]).exists() is is_saved


def test_tracked_or_saved_files_stay_on_the_timeline_whatever_marker_is_beside_them(repo, author):
    repo.commit({"package.json": "{}", "node_modules/patched.js": "ours"})
    repo.write({"data/one.csv": "1"})
    chat, before = author(repo.root), contents(repo.root)
    saved = chat.checkpoint()
    with chat.command():
        repo.write({"data/CACHEDIR.TAG": ""})
    with chat.command():
        repo.write({"data/one.csv": "", "node_modules/patched.js": ""})
    chat.undo(saved)
    assert contents(repo.root) == before


def garble_pieces(root):
    with closing(sqlite3.connect(database.file_of(root))) as connection, connection:
        connection.execute("UPDATE pieces SET data = x'00'")


def test_a_damaged_version_is_saved_again_before_it_is_relied_on(guarded, author):
    chat = author(guarded.root)
    chat.checkpoint()
    garble_pieces(guarded.root)
    chat.undo(chat.edit(lambda draft: draft.delete("README.md")))
    assert guarded.read("README.md") == "# Shop\n"


def test_a_rollback_to_a_damaged_version_changes_nothing(guarded, author):
    chat = author(guarded.root)
    step = chat.replace("README.md", "Shop", "Store")
    garble_pieces(guarded.root)
    with pytest.raises(UserError, match="damaged"):
        chat.undo(step)
    assert guarded.read("README.md") == "# Store\n"


def test_a_damaged_timeline_is_set_aside_and_a_new_one_starts(guarded, chat):
    chat.checkpoint()
    cli("stop")
    database.file_of(guarded.root).write_bytes(b"garbage" * 1000)
    cli("jobs")
    chat.checkpoint()
    chat.edit_pack(deletes=["README.md"])
    chat.rollback()
    assert guarded.read("README.md") == "# Shop\n"
    assert len(list(storage.project_state(guarded.root).glob("damaged-*.db"))) == 1


def test_the_timeline_of_a_deleted_project_goes_in_the_end(guarded, repo, author, monkeypatch):
    for each in (guarded, repo):
        author(each.root).checkpoint()
    repo.root.rename(repo.root.with_name("elsewhere"))
    stores.delete_abandoned()
    assert len(stores.sizes()) == 2
    later = time.time() + (stores.KEPT_DAYS + 1) * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    stores.delete_abandoned()
    assert list(stores.sizes()) == [str(guarded.root)]


@pytest.fixture
def small_disk(home, monkeypatch):
    disk = home / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("a small disk can't be mounted here")
    monkeypatch.setenv("CHEAP_LABOR_HOME", str(disk / "state"))
    yield disk
    cli("stop")
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_is_named_loses_nothing_and_cant_keep_access_open(small_disk, guarded):
    chat = Bridge.armed(guarded.root)
    saved = chat.checkpoint().line("checkpoint")
    chat.edit_file(path="README.md", search="Shop", replace="Store")
    guarded.write({"large.bin": os.urandom(300_000)})

    def fill():
        with pytest.raises(OSError, match="No space"):
            (small_disk / "filler").write_bytes(bytes(3 << 20))

    fill()
    for refusal in (chat.refused("rollback", id=saved), chat.refused("write_file", path="a", content="x")):
        assert "No space left" in refusal and "damaged" not in refusal
    assert guarded.read("README.md") == "# Store\n"
    (small_disk / "filler").unlink()
    chat.rollback(id=saved)
    assert guarded.read("README.md") == "# Shop\n"
    fill()
    cli("revoke", guarded.root)
    assert "revoked" in chat.refused("git_status")
