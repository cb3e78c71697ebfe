"""The files of a folder that git doesn't ignore, whether or not the folder is in a repository."""

import functools
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cheap_labor.base import sensitive, storage
from cheap_labor.base.bridge_folder import NAME as BRIDGE_FOLDER
from cheap_labor.git.gateway import Git, find_root
from cheap_labor.git.listings import index_paths
from cheap_labor.git.private_store import private_git

background_pool = ThreadPoolExecutor(16, "git")


@dataclass(frozen=True)
class Listing:
    """Paths from the folder. `nested` holds other repositories inside it, which are never entered."""

    files: list[str]
    nested: list[str]


def git_for(folder: Path) -> Git:
    """The git whose ignore rules hold in `folder`. Its output is relative to `folder`."""
    top = find_root(folder)
    if top is not None:
        git = _own_git(folder, top)
        literal = {"GIT_LITERAL_PATHSPECS": "0"}
        if top == folder or not git.run("check-ignore", ".", ok=(0, 1), env=literal):
            return git
    # A repository that ignores the whole folder has nothing to say about what is in it.
    return private_git(folder, storage.state_path("no-repository.git"))


def untracked(git: Git) -> list[str]:
    return git.paths("ls-files", "-z", "--others", "--exclude-standard")


def list_files(folder: Path) -> Listing:
    """Tracked files may be listed although they are deleted."""
    tracked, others = in_parts(folder)
    return Listing(tracked.files + others.files, tracked.nested + others.nested)


def in_parts(folder: Path) -> Iterator[Listing]:
    """What is tracked, then what isn't, which git looks for while the caller works on the first."""
    git = git_for(folder)
    search = background_pool.submit(untracked, git)
    tracked, submodules = (list(filter(is_listed, dict.fromkeys(names))) for names in index_paths(git))
    yield Listing(tracked, submodules)
    others = list(filter(is_listed, search.result()))
    yield Listing(
        [name for name in others if name[-1] != "/"], [name[:-1] for name in others if name[-1] == "/"]
    )


def ignored_paths(folder: Path) -> list[str]:
    """What git ignores in `folder`. An ignored folder is named, and not entered."""
    git = git_for(folder)
    prefix = git.text("rev-parse", "--show-prefix") if find_root(folder) != folder else ""
    return [path.removeprefix(prefix).rstrip("/") for path in git.ignored()]


def is_listed(path: str) -> bool:
    return BRIDGE_FOLDER not in path or BRIDGE_FOLDER not in path.split("/")


class RealFolders:
    """Tells whether a listed path lies in real folders: a tracked folder may since have become a link."""

    def __init__(self, folder: Path) -> None:
        self._top = f"{folder}/"
        self._known = {"": True}

    def hold(self, path: str) -> bool:
        above = path.rpartition("/")[0]
        if above not in self._known:
            is_real = not os.path.islink(self._top + above) and not sensitive.is_inside_git(above)
            self._known[above] = is_real and self.hold(above)
        return self._known[above]


@functools.lru_cache(maxsize=128)
def _own_git(folder: Path, _top: Path) -> Git:
    return Git(folder)
