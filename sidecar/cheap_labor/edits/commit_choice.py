"""Which uncommitted files assistants changed, and which of those also hold the human's edits."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from cheap_labor.base import files
from cheap_labor.base.phrases import listed, one_line
from cheap_labor.git import listings
from cheap_labor.git.gateway import GitError
from cheap_labor.project.change import Change
from cheap_labor.project.workdir import Workdir
from cheap_labor.timeline import merge, moves
from cheap_labor.timeline.ledger import Ledger
from cheap_labor.timeline.step_log import AuthoredChange
from cheap_labor.timeline.versions import Version

_LARGEST_COMPARED = 10 << 20
# Beyond this, a new file is more likely a dump or a log than a part of the work.
_LARGEST_NEW_FILE = 5 << 20


@dataclass
class CommitChoice:
    """By key. `mixed` and `of_other_chats` are parts of `taken`.

    `too_large` are new files that assistants made, and that are left all the same.
    """

    taken: list[str] = field(default_factory=list)
    mixed: list[str] = field(default_factory=list)
    of_other_chats: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    too_large: list[str] = field(default_factory=list)

    def remarks(self) -> list[str]:
        lists = {
            "Taken, though only another chat changed them": self.of_other_chats,
            "Left uncommitted, as no assistant changed them": self.left,
            f"Left uncommitted, as they are new and over {_LARGEST_NEW_FILE >> 20} MB": self.too_large,
        }
        return [one_line(f"{heading}: {listed(keys, 30)}") for heading, keys in lists.items() if keys]


def by_authors(
    ledger: Ledger, workdir: Workdir, chat_id: str, change: Change, keys: Sequence[str]
) -> CommitChoice:
    ledger.catch_up(workdir.folder)
    work, choice = _UncommittedWork(ledger, workdir, change), CommitChoice()
    shares = {key: work.share_in(key) for key in keys}
    # Half of a move would be a deletion.
    for old, new in work.moves_of([key for key in keys if shares[key] != "none"]).items():
        if shares.get(new) == "none":
            shares[old] = shares[new] = "some"
    for key, share in shares.items():
        if share == "none":
            choice.left.append(key)
        elif work.is_new_and_large(key):
            choice.too_large.append(key)
        else:
            choice.taken.append(key)
            if share == "some":
                choice.mixed.append(key)
            authors = {step.author for step, _ in work.assistants_changes(key)}
            if authors and chat_id not in authors:
                choice.of_other_chats.append(key)
    return choice


class _UncommittedWork:
    def __init__(self, ledger: Ledger, workdir: Workdir, change: Change) -> None:
        self._ledger, self._change = ledger, change
        self._git, self._top = workdir.project.require_git(), f"{workdir.project.root}/"
        self._committed_since = functools.cache(self._find_committed_since)
        self._moves_in = functools.cache(lambda step: moves.among(ledger.log.changes_of(step)))

    def share_in(self, key: str) -> Literal["none", "some", "all"]:
        """How much of the file's uncommitted change is assistants' work."""
        own = self.assistants_changes(key)
        if not own:
            return "none"
        now = self._ledger.present.version(self._top + key)
        try:
            without = merge.without(self._ledger.contents, [change for _, change in own], now)
        except merge.Conflict:
            return "some"
        if without == now:
            return "none"
        return "all" if self._is_as_committed(key, without) and not self._was_the_humans(own[0]) else "some"

    def assistants_changes(self, key: str) -> list[AuthoredChange]:
        """Those made since the file was last committed."""
        found = []
        for each in self._ledger.log.changes_to(self._top + key):
            if each.step.is_assistants:
                committed = self._committed_since(each.step.git.head)
                if committed is not None and key not in committed:
                    found.append(each)
        return found

    def moves_of(self, keys: Sequence[str]) -> dict[str, str]:
        """The new keys of those that were last moved."""
        found = {}
        for key in keys:
            if self._change.uncommitted[key].is_deleted:
                for step, change in self._ledger.log.changes_to(self._top + key)[-1:]:
                    if new := self._moves_in(step).get(change.path):
                        found[key] = new.removeprefix(self._top)
        return found

    def is_new_and_large(self, key: str) -> bool:
        entry, seen = self._change.uncommitted[key], files.signature(self._top + key)
        return entry.code[1] == "?" and seen is not None and seen.size > _LARGEST_NEW_FILE

    def _was_the_humans(self, first: AuthoredChange) -> bool:
        """Whether an assistant made the file by moving one that git doesn't know."""
        if first.change.before:
            return False
        origins = (old for old, new in self._moves_in(first.step).items() if new == first.change.path)
        origin = next(origins, None)
        if origin is None or origin.removeprefix(self._top) in self._change.uncommitted:
            return False
        earlier = self.assistants_changes(origin.removeprefix(self._top))
        if not earlier or earlier[0].change.before:
            return True
        return earlier[0].step.number < first.step.number and self._was_the_humans(earlier[0])

    def _find_committed_since(self, earlier: str | None) -> set[str] | None:
        """None if that can't be told, as the commit has been pruned."""
        head = self._change.baseline.head
        if head is None or earlier == head:
            return set()
        if earlier is None:
            return {key for key, _, _ in listings.tree_files(self._git, head)}
        with suppress(GitError):
            return set(listings.tree_differences(self._git, earlier, head))
        return None

    def _is_as_committed(self, key: str, version: Version | None) -> bool:
        blob = self._change.uncommitted[key].head
        if version is None or blob is None:
            return version is None and blob is None
        if version.content == blob:
            return True
        # Git may convert line ends on checkout, or use another hash.
        size = self._ledger.contents.size(version.content)
        if size is None or size > _LARGEST_COMPARED:
            return False
        sides = self._ledger.contents.read(version.content), self._git.blobs([blob])[0] or b""
        return len({side.replace(b"\r\n", b"\n") for side in sides}) == 1
