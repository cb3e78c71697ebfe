import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest

from cheap_labor.git.gateway import Git
from cheap_labor.history.advice import FEWEST_COMMITS
from cheap_labor.history.cache import cache_file
from cheap_labor.history.journal import EMPTY
from cheap_labor.history.live import LiveHistory
from tests.support.histories import (
    API,
    CLIENT,
    DOCS,
    alarms,
    caught_up,
    clone,
    commits,
    counts,
    everyday,
    mined,
)


def assert_as_if_fresh(history, repo):
    git = Git(repo.root)
    kept, fresh = caught_up(history, repo).learned.journal, EMPTY.up_to(git, git.commit_id("HEAD"))
    assert np.array_equal(kept.ids, fresh.ids) and np.array_equal(kept.on_line, fresh.on_line)
    assert list(map(kept.changes, range(len(kept)))) == list(map(fresh.changes, range(len(fresh))))


def test_no_commits(repo):
    history = mined(repo)
    assert (history.advisor, history.status.state) == (None, "thin")


def test_too_few_commits_names_the_threshold_until_it_is_reached(repo):
    commits(repo, *[[API, CLIENT]] * (FEWEST_COMMITS - 1))
    history = mined(repo)
    assert (history.advisor, history.status.state) == (None, "thin")
    assert f"at least {FEWEST_COMMITS}" in history.status.note
    commits(repo, [API, CLIENT])
    assert caught_up(history, repo).advisor
    assert (history.status.state, history.status.note) == ("ready", "")


def test_it_reports_progress_then_readiness_and_writes_nothing_in_the_repository(repo):
    head = commits(repo, *everyday(60))
    seen = []
    history = LiveHistory(Git(repo.root), lambda: seen.append(history.status))
    assert history.status.state == "mining" and history.status.note
    history.follow(head)
    history.wait()
    history.follow(head)
    history.wait()
    assert [each.state for each in seen] == ["mining", "ready"]
    assert 0 < seen[0].progress < 1
    assert repo.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("rounds", [10, 60])
def test_it_follows_commits_switches_merges_and_rewrites(repo, rounds):
    commits(repo, *everyday(rounds))
    history = mined(repo)
    repo.git("checkout", "-q", "-b", "topic")
    commits(repo, *[["x.py", "y.py"]] * 12)
    assert counts(caught_up(history, repo).advisor, "x.py") == {"y.py": (12, 12)}

    repo.git("checkout", "-q", "main")
    commits(repo, [DOCS])
    assert counts(caught_up(history, repo).advisor, "x.py") == {}
    repo.git("merge", "-q", "--no-edit", "topic")
    assert_as_if_fresh(history, repo)
    repo.git("checkout", "-q", "topic")
    assert_as_if_fresh(history, repo)

    repo.git("reset", "-q", "--hard", "HEAD~8")
    repo.git("rebase", "-q", "main~1")
    repo.git("branch", "-q", "-D", "main")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert_as_if_fresh(history, repo)
    assert counts(history.advisor, "x.py") == {"y.py": (4, 4)}

    repo.git("checkout", "-q", "--orphan", "unrelated")
    commits(repo, *[[API, DOCS]] * 12)
    assert counts(caught_up(history, repo).advisor, API) == {DOCS: (12, 12)}


def test_a_branchs_own_commits_do_not_excuse_it(repo):
    base = commits(repo, *everyday(20))
    head = commits(repo, *[[API]] * 8)
    history = mined(repo)
    assert alarms(history.advisor, API) == []
    assert alarms(history.advisor_at(base), API) == [CLIENT]
    for other in (head, None, "0" * 40, repo.git("rev-list", "--max-parents=0", "HEAD")):
        assert history.advisor_at(other) is history.advisor


def test_a_restart_reads_only_what_the_cache_lacks(repo, monkeypatch, home):
    commits(repo, *everyday(60))
    mined(repo)
    commits(repo, [API, CLIENT])
    monkeypatch.setenv("GIT_TRACE", str(home / "trace"))
    assert counts(mined(repo).advisor, API) == {CLIENT: (61, 61)}
    (walk,) = [line for line in (home / "trace").read_text().splitlines() if "--parents" in line]
    assert "^" + repo.git("rev-parse", "HEAD~1") in walk


@pytest.mark.parametrize("kept", [0, 3, 3000])
def test_a_damaged_cache_is_mined_again(repo, kept):
    commits(repo, *everyday(60))
    mined(repo)
    cache = cache_file(Git(repo.root))
    cache.write_bytes(cache.read_bytes()[:kept])
    assert counts(mined(repo).advisor, API) == {CLIENT: (60, 60)}


def test_it_works_where_no_cache_can_be_written(repo, home, monkeypatch):
    commits(repo, *everyday(60))
    monkeypatch.setenv("CHEAP_LABOR_HOME", str(home / ".gitconfig" / "state"))
    assert alarms(mined(repo).advisor, API) == [CLIENT]


def test_a_shallow_clone_says_so_invents_nothing_and_notices_deepening(repo, home):
    commits(repo, *everyday(20))
    shallow = clone(repo, home / "shallow", "--depth=16")
    history = mined(shallow)
    assert history.status.state == "shallow" and "--unshallow" in history.status.note
    assert counts(history.advisor, API) == {CLIENT: (5, 5)}
    shallow.git("fetch", "-q", "--unshallow")
    assert caught_up(history, shallow).status.state == "ready"
    assert counts(history.advisor, API) == {CLIENT: (20, 20)}


def test_a_partial_clone_is_mined_without_fetching(repo, home):
    commits(repo, *everyday(20), ["old.py"])
    repo.git("mv", "old.py", "new.py")
    repo.touch_up("new.py")
    repo.commit()
    partial = clone(repo, home / "partial", "--filter=blob:none")
    before = partial.git("count-objects", "-v")
    assert alarms(mined(partial).advisor, API) == [CLIENT]
    assert partial.git("count-objects", "-v") == before


@pytest.mark.parametrize("rounds", [10, 60])
def test_unreadable_history_is_a_status_with_its_cause(repo, home, rounds):
    commits(repo, *everyday(rounds))
    history = mined(clone(repo, home / "treeless", "--filter=tree:0"))
    assert (history.advisor, history.status.state) == (None, "failed")
    assert "`git log` failed" in history.status.note


def test_closing_ends_the_miner(repo):
    head = commits(repo, *everyday(60))
    running, closed = threading.Event(), threading.Event()

    def hold():
        running.set()
        closed.wait(60)

    history = LiveHistory(Git(repo.root), hold)
    history.follow(head)
    assert running.wait(60)
    history.close()
    closed.set()
    history.wait()
    assert history.advisor is None
    assert not [
        child for child in psutil.Process().children() if "cheap_labor.history.miner" in child.cmdline()
    ]


def test_the_miner_ends_when_its_parent_does(repo):
    head = commits(repo, *everyday(60))
    command = [sys.executable, "-I", "-m", "cheap_labor.history.miner", str(repo.root), head]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"")


def test_the_interface_imports_without_numpy():
    modules = "sys, cheap_labor.history.live, cheap_labor.history.artifact_advisor"
    subprocess.run([sys.executable, "-c", f"import {modules}; assert 'numpy' not in sys.modules"], check=True)
