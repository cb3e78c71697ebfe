"""`git status`: how the index and the work tree differ from HEAD."""

from collections.abc import Collection
from typing import NamedTuple

from cheap_labor.git.gateway import Git
from cheap_labor.git.listings import blob_id

_FLAGS = ("--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")


class Uncommitted(NamedTuple):
    """`code` is git's two letters, for the index and the work tree. `head` and `staged` are blob ids.

    `may_be_equal` marks a file that git lists though its content may be as it is at HEAD.
    """

    code: str
    head: str | None = None
    staged: str | None = None
    may_be_equal: bool = False

    @property
    def has_other_version_staged(self) -> bool:
        """Whether the index holds a version that is neither HEAD's nor the one on disk."""
        return self.code[0] in "AM" and self.code[1] != "."

    @property
    def is_deleted(self) -> bool:
        return self.code in ("D.", "DD") or self.code[1] == "D"


def read_status(git: Git, paths: Collection[str] = ()) -> dict[str, Uncommitted]:
    """The changed and untracked files among `paths`, or in the whole work tree if there are none."""
    entries: dict[str, Uncommitted] = {}
    for record in git.paths("status", *_FLAGS, "--", *paths):
        if record[0] == "1":  # changed
            _, code, _, head_mode, index_mode, mode, head, index, path = record.split(" ", 8)
            is_mode_change = bool(int(head_mode) and int(mode)) and head_mode != mode
            entries[path] = Uncommitted(
                code, blob_id(head_mode, head), blob_id(index_mode, index), may_be_equal=is_mode_change
            )
        elif record[0] == "u":  # unmerged
            _, code, _, _, our_mode, _, _, _, ours, _, path = record.split(" ", 10)
            entries[path] = Uncommitted(code, blob_id(our_mode, ours))
        elif record[0] == "?" and not record.endswith("/"):  # untracked, and no nested repository
            path = record[2:]
            if removed := entries.get(path):
                # After `git rm --cached`, a file is listed both as deleted and as untracked.
                entries[path] = Uncommitted("D?", removed.head, may_be_equal=True)
            else:
                entries[path] = Uncommitted("??")
    return entries
