"""What git has put into a work tree, as against what someone else wrote there. Paths are absolute."""

from collections.abc import Collection
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.git import objects
from cheap_labor.git.gateway import Git, GitError, find_root
from cheap_labor.git.status import read_status

# A switch, merge, rebase, reset, stash or change of sparse patterns writes at least one of these.
_OWN_TRACES = ("HEAD", "logs/HEAD", "ORIG_HEAD", "MERGE_HEAD", "info/sparse-checkout", "reftable/tables.list")
_SHARED_TRACES = ("refs/stash", "reftable/tables.list")


def tracked_below(folder: Path) -> list[str]:
    """Empty if `folder` is in no repository."""
    if find_root(folder) is None:
        return []
    try:
        return [f"{folder}/{name}" for name in Git(folder).paths("ls-files", "-z")]
    except GitError:
        return []


def tracks_anything_in(folder: Path) -> bool:
    return bool(tracked_below(folder))


def has_moved_since(git: Git, moment_ns: int) -> bool:
    own, shared = git.directories
    traces = [*(own / name for name in _OWN_TRACES), *(shared / name for name in _SHARED_TRACES)]
    return any(seen.ctime_ns >= moment_ns for seen in map(files.signature, traces) if seen)


def index_written_at(git: Git) -> int:
    seen = files.signature(git.directories[0] / "index")
    return seen.ctime_ns if seen else 0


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


def removed_by_git(git: Git, gone: Collection[str]) -> set[str]:
    """Those of the deleted paths that git doesn't miss, though it doesn't ignore them."""
    if not gone:
        return set()
    top = f"{git.folder}/"
    missed = {key for key, entry in read_status(git).items() if entry.code[1] == "D"}
    keys = {path.removeprefix(top) for path in gone} - missed
    return {top + key for key in keys - git.ignored_among(keys)}


def is_clone(folder: str) -> bool:
    """Whether the repository at `folder` came from somewhere, and wasn't just started there."""
    return any(key.startswith("remote.") for key, _ in settings_in(Path(folder, ".git/config")))


def settings_in(config: Path) -> list[tuple[str, str]]:
    """One configuration file's own settings. Empty if it can't be read."""
    if not config.is_file():
        return []
    try:
        entries = Git(Path("/")).plain("config", "-z", "--list", "--file", str(config))
    except GitError:
        return []
    return [entry.partition("\n")[::2] for entry in entries.split("\0") if entry]
