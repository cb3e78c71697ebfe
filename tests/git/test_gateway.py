import os

import pytest

from cheap_labor.git.gateway import Git, GitError
from tests.support.repos import Repo


def test_a_hooks_variables_are_ignored_and_left_in_place(repo, tmp_path, monkeypatch):
    head = repo.commit({"a": "1"})
    other = str(Repo.create(tmp_path / "other").root / ".git")
    monkeypatch.setenv("GIT_DIR", other)
    assert Git(repo.root).commit_id("HEAD") == head
    assert os.environ["GIT_DIR"] == other


def test_input_and_output_may_both_be_larger_than_a_pipe(repo):
    repo.commit({"a": "x" * 100})
    assert Git(repo.root).blobs(["HEAD:a", "HEAD:none"] * 10_000) == [b"x" * 100, None] * 10_000


@pytest.mark.parametrize("stdin", [b"", b"x" * 1_000_000], ids=["empty", "large"])
def test_input_that_git_never_reads_does_no_harm(repo, stdin):
    assert Git(repo.root).run("version", stdin=stdin).startswith(b"git version")


def test_a_slow_git_is_stopped(repo):
    repo.git("config", "alias.slow", "!sleep 600")
    with pytest.raises(GitError, match="took more than"):
        Git(repo.root).run("slow", timeout=0.1)


def test_a_missing_git_is_named(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError, match="not on the PATH"):
        Git(repo.root).run("version")
