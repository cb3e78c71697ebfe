import itertools
import os
import shutil
import time

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cheap_labor.state import SidecarState
from cheap_labor.timeline import checkpoints, rollback, trees
from tests.support.repos import Repo


def contents(root):
    found = {}
    for folder, folders, names in os.walk(root):
        for name in [*names, *folders]:
            path = root / folder / name
            if path.is_symlink() or path.is_file():
                found[str(path.relative_to(root))] = (
                    os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)
                )
        folders[:] = [name for name in folders if name not in (".git", ".codex-bridge")]
    return {path: value for path, value in found.items() if path != ".git"}


def roll_back(workdir, checkpoint_id, *only):
    """Returns the id that undoes it, and the report."""
    report = rollback.perform(
        workdir, rollback.plan(workdir, checkpoints.find(workdir.folder, checkpoint_id), only)
    )
    return report.rpartition("checkpoint: ")[2] if "To undo" in report else None, report


@pytest.fixture(
    params=["no commits", "no repository", "linked worktree", "subfolder", "ignored subfolder", "text=auto"]
)
def folder(request, repo, home):
    if request.param == "no repository":
        shutil.rmtree(repo.root / ".git")
    elif request.param == "linked worktree":
        repo.commit()
        repo.git("worktree", "add", "-q", str(home / "linked"))
        return home / "linked"
    elif "subfolder" in request.param:
        repo.commit({"app/keep": "", ".gitignore": "app/\n" if "ignored" in request.param else ""})
        return repo.root / "app"
    elif request.param == "text=auto":
        repo.commit({".gitattributes": "* text=auto eol=lf ident\n"})
    return repo.root


def test_checkpoints_are_byte_exact_anywhere(folder, home):
    (home / ".gitconfig").write_text("[core]\nautocrlf = true\n")
    files, workdir = Repo(folder), SidecarState().workdir(folder)
    files.write(
        {
            "crlf.txt": b"a\r\n$Id: x $\nb\r\n",
            "private": b"\xff",
            "deep/[id] é.txt": b"x",
            ".gitignore": "*.log\n",
            "old.log": "x",
        }
    )
    (folder / "private").chmod(0o600)
    os.symlink("nowhere", folder / "link")
    before = contents(folder)
    saved = checkpoints.take(workdir, "", "named")
    files.write({"crlf.txt": b"other\n", "added/new.txt": b"", ".gitignore": ""})
    for name in ("private", "link", "deep/[id] é.txt"):
        (folder / name).unlink()
    after = contents(folder)
    undo, _ = roll_back(workdir, saved.id)
    assert contents(folder) == before
    assert not (folder / "added").exists()
    roll_back(workdir, undo)
    assert contents(folder) == after


def test_a_file_ignored_since_survives_a_rollback_and_its_undo(guarded):
    workdir = SidecarState().workdir(guarded.root)
    saved = checkpoints.take(workdir, "")
    guarded.write({".gitignore": ".env\nREADME.md\n", ".env": "KEY=1"})
    undo, _ = roll_back(workdir, saved.id)
    roll_back(workdir, undo)
    assert guarded.read(".env") == "KEY=1"


def test_the_users_index_stash_and_refs_are_never_touched(guarded):
    workdir = SidecarState().workdir(guarded.root)
    guarded.touch_up("README.md")
    guarded.git("add", "README.md")
    before = contents(guarded.root / ".git")
    saved = checkpoints.take(workdir, "")
    guarded.touch_up("README.md")
    _, report = roll_back(workdir, saved.id)
    assert "Still staged, as the index is never touched: README.md" in report
    assert contents(guarded.root / ".git") == before


def test_a_repository_made_since_is_left_alone_and_reported(guarded):
    workdir = SidecarState().workdir(guarded.root)
    guarded.write({"lib/old.txt": "then"})
    saved = checkpoints.take(workdir, "")
    Repo.create(guarded.root / "lib").commit({"old.txt": "now", "new.txt": "now"})
    Repo.create(guarded.root / "empty")
    before = contents(guarded.root)
    assert "Left alone (another repository): empty, lib" in roll_back(workdir, saved.id)[1]
    assert contents(guarded.root) == before


def test_a_model_cannot_roll_the_rules_back(guarded):
    workdir = SidecarState().workdir(guarded.root)
    saved = checkpoints.take(workdir, "")
    guarded.write({".agents/workspace.json": "{}"})
    assert "only the user" in roll_back(workdir, saved.id)[1]
    assert guarded.read(".agents/workspace.json") == "{}"


def test_a_file_too_large_to_save_is_never_replaced(guarded, monkeypatch):
    monkeypatch.setattr(trees, "LARGEST_FILE", 5000)
    workdir = SidecarState().workdir(guarded.root)
    saved = checkpoints.take(workdir, "")
    guarded.write({"README.md": "x" * 6000, "data.bin": "y" * 6000})
    assert "too large" in roll_back(workdir, saved.id)[1]
    assert (len(guarded.read("README.md")), len(guarded.read("data.bin"))) == (6000, 6000)


def test_named_checkpoints_outlive_any_number_of_automatic_ones(guarded, monkeypatch):
    monkeypatch.setattr(checkpoints, "KEPT_AUTOMATIC", 3)
    workdir = SidecarState().workdir(guarded.root)
    named = checkpoints.take(workdir, "mine", "named")
    for _ in range(6):
        guarded.touch_up("README.md")
        checkpoints.take(workdir, "")
    checkpoints.prune(guarded.root)
    assert len(checkpoints.listed(guarded.root)) == 7
    later = time.time() + (checkpoints.KEPT_DAYS + 1) * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    checkpoints.prune(guarded.root)
    assert len(checkpoints.listed(guarded.root)) == 4
    roll_back(workdir, named.id)
    assert guarded.read("README.md") == "# Shop\n"


PATHS = st.sampled_from(["a", "a/b", "a/b/c", "d", "d/e.log", "f.log", "g h", "-i"])
TREES = st.tuples(
    st.dictionaries(
        PATHS,
        st.tuples(
            st.sampled_from([b"", b"x\r\n", b"\0\xff"]), st.sampled_from([0o644, 0o755, 0o600, "link"])
        ),
    ),
    st.sampled_from(["", "*.log\n", "a\n", "d/\n"]),
)
_numbers = itertools.count()


def lay_out(root, tree):
    for path in root.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    entries, ignored = tree
    (root / ".gitignore").write_text(ignored)
    for name, (content, mode) in entries.items():
        if not any(other.startswith(name + "/") for other in entries):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            if mode == "link":
                (root / name).symlink_to("..")
            else:
                (root / name).write_bytes(content)
                (root / name).chmod(mode)


@settings(max_examples=settings().max_examples // 2)
@given(TREES, TREES)
@example(({"d": (b"", 0o644)}, ""), ({"d/e.log": (b"", 0o644)}, "d/\n"))
def test_a_rollback_followed_by_its_undo_restores_any_tree(home, first, second):
    root = Repo.create(home / f"tree{next(_numbers)}").root
    workdir = SidecarState().workdir(root)
    lay_out(root, first)
    saved, then = checkpoints.take(workdir, ""), contents(root)
    lay_out(root, second)
    now = contents(root)
    undo, _ = roll_back(workdir, saved.id)
    if not first[1] and not second[1]:
        assert contents(root) == then
    if undo:
        roll_back(workdir, undo)
    assert contents(root) == now


def test_a_checkpoint_that_takes_several_packs_is_whole(repo, monkeypatch):
    monkeypatch.setattr(trees, "_MOST_LOOSE", 3)
    monkeypatch.setattr(trees, "_MOST_IN_A_PACK", 4)
    repo.write({f"part{number % 3}/{number}": str(number) for number in range(11)})
    workdir, before = SidecarState().workdir(repo.root), contents(repo.root)
    saved = checkpoints.take(workdir, "")
    for number in range(3):
        shutil.rmtree(repo.root / f"part{number}")
    roll_back(workdir, saved.id)
    assert contents(repo.root) == before
