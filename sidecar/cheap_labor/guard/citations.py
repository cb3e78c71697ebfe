"""Commits as evidence for a team rule. Each command names fixed commits, so it verifies for good."""

from itertools import islice

from cheap_labor.base.phrases import one_line
from cheap_labor.git import log
from cheap_labor.git.gateway import Git
from cheap_labor.git.listings import commit_paths
from cheap_labor.history import gitlog
from cheap_labor.history.advice import Observation

_MOST_OFFERED, _MOST_CITED, _MOST_SEARCHED = 30, 3, 500


def commits_of(git: Git, path: str) -> list[Observation]:
    """The latest commits that changed `path`, for a person to choose from."""
    return [_cited(commit) for commit in _log(git, path, _MOST_OFFERED)]


def joint_commits(git: Git, path: str, partner: str) -> list[Observation]:
    """The latest commits that changed both files, apart from those that reformat, vendor or move things."""
    from cheap_labor.history.commit_table import LARGEST_COMMIT  # numpy is slow to import

    of_partner = {commit.id for commit in _log(git, partner, _MOST_SEARCHED)}
    joint = [commit for commit in _log(git, path, _MOST_SEARCHED) if commit.id in of_partner]
    modest = (commit for commit in joint if len(commit_paths(git, commit.id)) <= LARGEST_COMMIT)
    return [_cited(commit, "changed together in ") for commit in islice(modest, _MOST_CITED)]


def _log(git: Git, path: str, most: int) -> list[log.Commit]:
    # A shallow clone's oldest commit seems to add every file.
    return log.non_merge_commits(git, most, path, with_roots=not gitlog.shallow_marker(git).exists())


def _cited(commit: log.Commit, lead: str = "") -> Observation:
    subject = commit.subject.encode(errors="replace").decode()
    claim = f"{lead}{commit.id[:8]}: {one_line(subject)}"
    return Observation(claim, f"git show -s --format=%s {commit.id}", subject)
