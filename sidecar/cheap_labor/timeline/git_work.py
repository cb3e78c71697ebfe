"""The files that a merge under way or a sparse checkout is deciding. A rollback leaves those to git."""

import functools
from contextlib import suppress

from cheap_labor.git import listings, operations
from cheap_labor.git.gateway import GitError
from cheap_labor.project.workdir import Workdir
from cheap_labor.timeline.ledger import git_state
from cheap_labor.timeline.steps import GitState
from cheap_labor.timeline.versions import PathChange


class GitWork:
    """`then` is how git stood at the point that is gone back to. Paths are absolute."""

    def __init__(self, workdir: Workdir, then: GitState) -> None:
        self._git, self._top = workdir.project.git, f"{workdir.project.root}/"
        self._then, self._now = then, git_state(workdir)
        stopped = operations.under_way(self._git) if self._git else None
        self.operation_reason = f"the {stopped.name if stopped else 'merge'} under way brought it"
        self._is_rebasing = stopped is not None and stopped.name == "rebase"
        self._rewritten: dict[str | None, set[str]] = {}

    def has_overtaken(self, path: str, earlier: GitState) -> bool:
        """Whether a merge or the like, begun since git stood at `earlier`, has written the file."""
        now = self._now
        if not now.operation or (earlier.operation, earlier.head) == (now.operation, now.head):
            return False
        return path in self.staged or path in self._rewritten_since(earlier.head)

    def is_incoming(self, change: PathChange) -> bool:
        return self.has_overtaken(change.path, self._then)

    def is_hidden(self, change: PathChange) -> bool:
        return change.path in self._hidden

    def is_sparse_matter(self, change: PathChange) -> bool:
        """A file that is hidden now, or a tracked one that other patterns hid then."""
        if self.is_hidden(change):
            return True
        if self._then.sparse == self._now.sparse or change.after is not None:
            return False
        return change.path in self._committed_then

    @functools.cached_property
    def staged(self) -> set[str]:
        """What differs between HEAD and the index, conflicts included."""
        return {self._top + key for key in listings.staged_differences(self._git)} if self._git else set()

    @functools.cached_property
    def _hidden(self) -> set[str]:
        if self._git is None:
            return set()
        return {self._top + key for key in operations.hidden_by_sparse_checkout(self._git)}

    @functools.cached_property
    def _committed_then(self) -> set[str]:
        if self._git is None or self._then.head is None:
            return set()
        return {self._top + key for key, _, _ in listings.tree_files(self._git, self._then.head)}

    def _rewritten_since(self, head: str | None) -> set[str]:
        """A rebase moves HEAD as it goes, so most of what it brings isn't staged."""
        if head not in self._rewritten:
            self._rewritten[head] = set()
            if self._git and head and self._now.head and self._is_rebasing:
                with suppress(GitError):  # that commit has been pruned
                    keys = listings.tree_differences(self._git, head, self._now.head)
                    self._rewritten[head] = {self._top + key for key in keys}
        return self._rewritten[head]
