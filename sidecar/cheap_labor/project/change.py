"""The current change: every file whose content differs from the base."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cheap_labor.base import files
from cheap_labor.git.gateway import Git
from cheap_labor.git.listings import blob_id, differences
from cheap_labor.project.baseline import Baseline, changed_contents

# Past these, one `git status` of everything is quicker than asking about each file.
_MOST_ASKED = 64
_MOST_REMEMBERED = 1000
_FILES_A_CALL = 500

FileStatus = Literal["added", "modified", "deleted"]


class Uncommitted(NamedTuple):
    """`code` is git's two letters, for the index and the work tree. The rest are blob ids."""

    code: str
    head: str | None = None
    staged: str | None = None
    may_be_equal: bool = False


@dataclass(frozen=True)
class Change:
    baseline: Baseline = field(default_factory=Baseline)
    files: dict[str, FileStatus] = field(default_factory=dict)
    uncommitted: dict[str, Uncommitted] = field(default_factory=dict)

    @property
    def earlier(self) -> set[str]:
        return {path for path in self.baseline.earlier if path in self.files and path not in self.uncommitted}


def scan(git: Git, baseline: Baseline, paths: Collection[str] | None = None) -> Change:
    """The whole change, or the part of it in `paths`."""
    uncommitted = read_status(git, paths or ())
    committed = baseline.committed
    if paths is not None:
        committed = {path: committed[path] for path in paths if path in committed}
    found: dict[str, FileStatus] = {
        path: _status(blobs.base, blobs.head) for path, blobs in committed.items()
    }
    doubtful = {}
    for path, entry in uncommitted.items():
        base = committed[path].base if path in committed else entry.head
        is_gone = entry.code in ("D.", "DD") or entry.code[1] == "D"
        found[path] = _status(base, not is_gone)
        if entry.staged in (base, entry.head, None) and (path in committed or entry.may_be_equal):
            doubtful[path] = base
    for path, blob in work_tree_blobs(git, doubtful).items():
        if blob == doubtful[path]:
            del found[path]
    return Change(baseline, dict(sorted(found.items())), uncommitted)


def read_status(git: Git, paths: Collection[str] = ()) -> dict[str, Uncommitted]:
    flags = ("--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    entries: dict[str, Uncommitted] = {}
    for record in git.paths("status", *flags, "--", *paths):
        if record[0] == "1":
            _, code, _, head_mode, index_mode, mode, head, index, path = record.split(" ", 8)
            is_mode_change = bool(int(head_mode) and int(mode)) and head_mode != mode
            entries[path] = Uncommitted(
                code, blob_id(head_mode, head), blob_id(index_mode, index), is_mode_change
            )
        elif record[0] == "u":
            fields = record.split(" ", 10)
            entries[fields[10]] = Uncommitted(fields[1], blob_id(fields[4], fields[8]))
        elif record[0] == "?" and not record.endswith("/"):
            # After `git rm --cached`, a file is listed both as deleted and as untracked.
            unstaged = entries.get(record[2:])
            entries[record[2:]] = (
                Uncommitted("D?", unstaged.head, None, True) if unstaged else Uncommitted("??")
            )
    return entries


def staged_files(git: Git, baseline: Baseline, index_file: str | None) -> list[str]:
    """What the next commit changes, but for the files that it puts back as they were at the base."""
    env = {"GIT_INDEX_FILE": index_file} if index_file else None
    changed = changed_contents(differences(git, "diff", "--cached", env=env))
    committed = baseline.committed
    return [path for path in changed if path not in committed or committed[path].base != changed[path].head]


class ChangeCache:
    """Tells which of a few files are in the change, and is never stale: each answer is tied to a `stat`."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._root = f"{git.folder}/"
        self._answers: tuple[object, dict[str, tuple[files.Signature | None, bool | None]]] = (None, {})
        self._tracked: tuple[files.Signature | None, frozenset[str]] | None = None

    def among(self, baseline: Baseline, paths: Collection[str] | None) -> tuple[set[str], set[str]]:
        """The files of `paths` that recent work changed, and those that only earlier commits did."""
        if paths is None or len(paths) > _MOST_REMEMBERED:
            return _split(scan(self._git, baseline))
        index = self._index_signature()
        key, answers = self._answers
        if key != (baseline, index):
            answers = {}
            self._answers = ((baseline, index), answers) if files.is_settled(index) else (None, {})
        seen = {path: files.signature(self._root + path) for path in paths}
        known = {path: hit[1] for path in paths if (hit := answers.get(path)) and hit[0] == seen[path]}
        if unknown := [path for path in paths if path not in known]:
            settled = [path for path in unknown if files.is_settled(seen[path])]
            recent, earlier = _split(
                scan(self._git, baseline, unknown if len(unknown) <= _MOST_ASKED else None)
            )
            known |= {
                path: True if path in recent else False if path in earlier else None for path in unknown
            }
            answers |= {path: (seen[path], known[path]) for path in settled}
        return {path for path in known if known[path]}, {path for path in known if known[path] is False}

    def tracked(self) -> frozenset[str]:
        index = self._index_signature()
        cached = self._tracked
        if cached is None or cached[0] != index:
            settled = files.is_settled(index)
            cached = index, frozenset(self._git.paths("ls-files", "-z"))
            self._tracked = cached if settled else None
        return cached[1]

    def _index_signature(self) -> files.Signature | None:
        return files.signature(f"{self._git.directories[0]}/index")


def _split(change: Change) -> tuple[set[str], set[str]]:
    return change.files.keys() - change.earlier, change.earlier


def _status(before: object, after: object) -> FileStatus:
    return "deleted" if not after else "modified" if before else "added"


def work_tree_blobs(git: Git, paths: Collection[str]) -> dict[str, str | None]:
    """Each file's blob id as it stands, None if it is gone. Links and folders are left out."""
    places = {path: git.folder / path for path in paths}
    blobs: dict[str, str | None] = {path: None for path in paths if not os.path.lexists(places[path])}
    regular = [path for path in paths if places[path].is_file() and not places[path].is_symlink()]
    for start in range(0, len(regular), _FILES_A_CALL):
        batch = regular[start : start + _FILES_A_CALL]
        blobs |= zip(batch, git.text("hash-object", "--", *batch).split(), strict=True)
    return blobs
