"""What git has put into a work tree, as against what someone else wrote there. Paths are absolute."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from cheap_labor.git import listings, objects
from cheap_labor.git.gateway import Git, GitError, find_root

_WORK_TREE_SETTING = re.compile(rb"^\s*worktree = (.+)$", re.MULTILINE)


def tracked_below(folder: Path) -> list[str]:
    """Empty if `folder` is in no repository."""
    if find_root(folder) is None:
        return []
    try:
        return [f"{folder}/{name}" for name in listings.tracked_paths(Git(folder))]
    except GitError:
        return []


def tracks_anything_in(folder: Path) -> bool:
    return bool(tracked_below(folder))


def as_in_the_index(git: Git, paths: Collection[str]) -> set[str]:
    """Those of `paths` that are tracked and hold what the index has, or that a conflict left unmerged."""
    top, wanted = f"{git.folder}/", set(paths)
    staged, unmerged = {}, set()
    for entry in git.paths("ls-files", "-z", "--stage"):
        about, _, key = entry.partition("\t")
        if top + key in wanted:
            _, blob, stage = about.split(" ")
            staged[key] = blob
            if stage != "0":
                unmerged.add(key)
    on_disk = objects.work_tree_blobs(git, staged)
    same = {key for key, blob in on_disk.items() if blob == staged[key]}
    return {top + key for key in same | unmerged}


def is_clone(folder: str) -> bool:
    """Whether the repository at `folder` came from somewhere, and wasn't just started there."""
    return any(key.startswith("remote.") for key, _ in settings_in(Path(folder, ".git/config")))


def registered_work_trees(root: Path) -> list[str]:
    """Linked worktrees and submodules. Their records are in `.git`, so only the user can make one."""
    found = []
    for link in root.glob(".git/worktrees/*/gitdir"):
        with suppress(OSError):
            found.append((link.parent / os.fsdecode(link.read_bytes()).strip()).parent)
    for folder, inside, names in os.walk(root / ".git/modules"):
        if "config" in names:
            inside[:] = [name for name in inside if name == "modules"]
            with suppress(OSError):
                if setting := _WORK_TREE_SETTING.search(Path(folder, "config").read_bytes()):
                    found.append(Path(folder, os.fsdecode(setting[1])))
    return sorted(map(os.path.realpath, found))


def settings_in(config: Path) -> list[tuple[str, str]]:
    """One configuration file's own settings. Empty if it can't be read."""
    if not config.is_file():
        return []
    try:
        entries = Git(Path("/")).plain("config", "-z", "--list", "--file", str(config))
    except GitError:
        return []
    return [entry.partition("\n")[::2] for entry in entries.split("\0") if entry]
