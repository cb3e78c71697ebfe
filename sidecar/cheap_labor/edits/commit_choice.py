"""Which uncommitted files assistants changed, and which of those also hold the human's edits."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from cheap_labor.git import listings
from cheap_labor.git.gateway import GitError
from cheap_labor.project.change import Change
from cheap_labor.project.workdir import Workdir
from cheap_labor.timeline import merge
from cheap_labor.timeline.ledger import Ledger
from cheap_labor.timeline.versions import PathChange, Version

_LARGEST_COMPARED = 10 << 20


@dataclass
class CommitChoice:
    """By key. `mixed` is a part of `taken`."""

    taken: list[str] = field(default_factory=list)
    mixed: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)


def by_authors(ledger: Ledger, workdir: Workdir, change: Change, keys: Sequence[str]) -> CommitChoice:
    git, head = workdir.project.require_git(), change.baseline.head

    @functools.cache
    def committed_since(earlier: str | None) -> set[str] | None:
        """None if that can't be told, as the commit has been pruned."""
        if head is None or earlier == head:
            return set()
        if earlier is None:
            return {key for key, _, _ in listings.tree_files(git, head)}
        with suppress(GitError):
            return set(listings.tree_differences(git, earlier, head))
        return None

    def assistants_changes(key: str, path: str) -> list[PathChange]:
        """Those made since the file was last committed."""
        return [
            each
            for step, each in ledger.log.changes_to(path)
            if step.is_assistants and (done := committed_since(step.git.head)) is not None and key not in done
        ]

    def is_as_committed(key: str, version: Version | None) -> bool:
        blob = change.uncommitted[key].head
        if version is None or blob is None:
            return version is None and blob is None
        if version.content == blob:
            return True
        # Git may convert line ends on checkout, or use another hash.
        size = ledger.contents.size(version.content)
        if size is None or size > _LARGEST_COMPARED:
            return False
        sides = ledger.contents.read(version.content), git.blobs([blob])[0] or b""
        return len({side.replace(b"\r\n", b"\n") for side in sides}) == 1

    ledger.catch_up(workdir.folder)
    choice = CommitChoice()
    for key in keys:
        path = f"{workdir.project.root}/{key}"
        own = assistants_changes(key, path)
        now = ledger.present.version(path) if own else None
        try:
            without = merge.without(ledger.contents, own, now) if own else now
        except merge.Conflict:
            choice.taken.append(key)
            choice.mixed.append(key)
            continue
        if without == now:
            choice.left.append(key)
            continue
        choice.taken.append(key)
        if not is_as_committed(key, without):
            choice.mixed.append(key)
    return choice
