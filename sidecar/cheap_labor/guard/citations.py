"""Commits as evidence for a team rule. Each command names fixed commits, so it verifies for good."""

from itertools import islice

from cheap_labor.base.phrases import one_line
from cheap_labor.git.gateway import Git
from cheap_labor.history import gitlog
from cheap_labor.history.advice import Observation

_MOST_OFFERED, _MOST_CITED = 30, 3


def commits_of(git: Git, path: str) -> list[Observation]:
    """The latest commits that changed `path`, for a person to choose from."""
    return [_cited(line) for line in _log(git, path, _MOST_OFFERED)]


def joint_commits(git: Git, path: str, partner: str) -> list[Observation]:
    """The latest commits that changed both files, apart from those that reformat, vendor or move things."""
    from cheap_labor.history.commit_table import LARGEST_COMMIT  # numpy is slow to import

    def is_counted(line: str) -> bool:
        listing = ("diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id", line.partition(" ")[0])
        return len(git.paths(*listing)) <= LARGEST_COMMIT

    of_partner = set(_log(git, partner, 500))
    joint = [line for line in _log(git, path, 500) if line in of_partner]
    return [_cited(line, "changed together in ") for line in islice(filter(is_counted, joint), _MOST_CITED)]


def _log(git: Git, path: str, most: int) -> list[str]:
    # A shallow clone's oldest commit seems to add every file.
    real = ["--min-parents=1"] if gitlog.shallow_marker(git).exists() else []
    return git.paths("log", "-z", "--no-merges", *real, "--format=%H %s", f"--max-count={most}", "--", path)


def _cited(line: str, lead: str = "") -> Observation:
    commit, _, subject = line.partition(" ")
    subject = subject.encode(errors="replace").decode()
    return Observation(
        f"{lead}{commit[:8]}: {one_line(subject)}", f"git show -s --format=%s {commit}", subject
    )
