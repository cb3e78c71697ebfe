"""The repository's git hooks, which run unsandboxed when a commit is made."""

import os
from pathlib import Path

from cheap_labor.base import paths
from cheap_labor.base.git import Git
from cheap_labor.workbench.bench import Workbench

_RUN_BY_A_COMMIT = (
    *("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"),
    *("post-index-change", "reference-transaction"),
)


def run_by_a_commit(git: Git) -> list[str]:
    folder = _folder(git)
    scripts = [str(folder / name) for name in _RUN_BY_A_COMMIT if os.access(folder / name, os.X_OK)]
    configured = git.run("config", "--get-regexp", r"^hook\..*\.command$", ok=(0, 1), trusted=True)
    return scripts + os.fsdecode(configured).splitlines()


def folder_in_work_tree(bench: Workbench) -> list[str]:
    """The case-folded paths of hook scripts that an edit could reach: their folder, and any link's target."""
    if bench.project.git is None:
        return []
    folder = _folder(bench.project.git)
    places = [folder, *(folder.iterdir() if folder.is_dir() else ())]
    return [
        path.casefold() for place in places if (path := paths.relative(bench.folder, os.path.realpath(place)))
    ]


def _folder(git: Git) -> Path:
    return git.folder / os.fsdecode(git.run("rev-parse", "--git-path", "hooks", trusted=True)).rstrip("\n")
