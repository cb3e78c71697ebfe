import threading
from pathlib import Path

import psutil
import pytest
import watchfiles

from cheap_labor.project import watcher
from cheap_labor.project.registry import Projects
from tests.support.doors import eventually
from tests.support.repos import CORE


@pytest.fixture
def reports(guarded):
    """Set whenever the watcher of `guarded` reports."""
    guarded.commit(
        {
            ".gitignore": "node_modules/\n*.log\n.agents/\n",
            "node_modules/a/b/c.js": "",
            ".codex-bridge/.gitignore": "*",
        }
    )
    project, event = Projects().open(guarded.root), threading.Event()
    project.changed.subscribe(event.set)
    with project.watched():
        assert event.wait(30)
        yield event


def settle(event):
    while event.wait(0.6):
        event.clear()


def test_files_new_folders_our_folders_and_git_are_all_seen(guarded, reports):
    for act in (
        lambda: guarded.touch_up(CORE),
        lambda: guarded.write({"new/deep/a.py": ""}),
        lambda: guarded.write({"new/deep/a.py": "again"}),
        lambda: guarded.write({".codex-bridge/PLAN.md": ""}),
        lambda: guarded.write({".agents/other.json": ""}),
        lambda: guarded.git("add", CORE),
        lambda: guarded.git("branch", "topic/one"),
        lambda: guarded.git("symbolic-ref", "HEAD", "refs/heads/topic/one"),
    ):
        settle(reports)
        act()
        assert reports.wait(30)


def test_what_git_ignores_is_neither_reported_nor_watched(guarded, reports):
    settle(reports)
    guarded.write({"node_modules/a/b/c.js": "x", "src/debug.log": "x"})
    assert not reports.wait(1)
    if psutil.LINUX:
        watches = "".join(
            path.read_text() for path in list(Path("/proc/self/fdinfo").iterdir()) if path.exists()
        )
        assert f"ino:{(guarded.root / 'src').stat().st_ino:x} " in watches
        assert f"ino:{(guarded.root / 'node_modules/a').stat().st_ino:x} " not in watches


def test_at_the_systems_watch_limit_it_polls_and_says_so(guarded, monkeypatch):
    def exhausted(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", exhausted)
    monkeypatch.setattr(watcher, "_POLL_SECONDS", 0.05)
    project, seen = Projects().open(guarded.root), []
    project.changed.subscribe(lambda: seen.append(project.watcher.note))
    with project.watched():
        eventually(lambda: len(seen) > 3)
    assert "watch limit" in seen[-1]


def test_a_flood_under_gits_lock_is_one_report_even_if_the_lock_is_never_lifted(guarded):
    watcher, lock = Projects().open(guarded.root).watcher, guarded.root / ".git/index.lock"
    flood, more = set(range(100)), {100}
    assert list(watcher._joined_while_git_works([flood, more])) == [flood, more]
    lock.touch()
    assert list(watcher._joined_while_git_works([more, flood, more, set()])) == [more, flood | more]
