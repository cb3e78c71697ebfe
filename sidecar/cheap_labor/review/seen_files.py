"""The content that each chat was last shown. Its review is bound to that, and not to what is on disk."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from cheap_labor.project.workdir import Workdir
from cheap_labor.review import scope
from cheap_labor.review.scope import Digests


@dataclass
class SeenFiles:
    files: Digests = field(default_factory=dict)
    _in_diffs: set[str] = field(default_factory=set)

    def note_diff(self, workdir: Workdir, keys: Collection[str], before: Mapping[str, object]) -> None:
        """Notes the files that a diff showed whole, as they are now.

        `before` holds `scope.signatures` from before the diff was made, so that an edit in between is unseen.
        """
        root = workdir.project.root
        seen = scope.digests(root, keys)
        edited = [key for key, now in scope.signatures(root, seen).items() if before.get(key, now) != now]
        self.files |= seen | dict.fromkeys(edited, scope.UNSEEN)
        self._in_diffs |= seen.keys()

    def note_undone(self, workdir: Workdir, path: str, changed: Collection[str]) -> None:
        """A diff of `path` also shows which files below it have left the change."""
        self._in_diffs -= set(workdir.keys_below(self._in_diffs.difference(changed), path))

    def reviewed(self, changed: Collection[str], cited: Collection[str]) -> Digests:
        """Files that were only read as background are left out, unless there is nothing else to review."""
        wanted = self._in_diffs.union(changed)
        return {
            key: seen for key, seen in dict(self.files).items() if not wanted or key in wanted or key in cited
        }
