"""The content that each chat was last shown. Its review is bound to that, and not to what is on disk."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from cheap_labor.base.phrases import one_line
from cheap_labor.files import text
from cheap_labor.project.workdir import Workdir
from cheap_labor.review import scope
from cheap_labor.review.scope import Digests

_MOST_CHATS = 100


@dataclass
class SeenFiles:
    files: Digests = field(default_factory=dict)
    _in_diffs: set[str] = field(default_factory=set)

    def note_diff(self, workdir: Workdir, diff: str, before: Mapping[str, object] | None = None) -> None:
        """Notes each file of a diff that was shown whole, as it is now.

        `before` holds `scope.signatures` from before the diff was made, so that an edit in between is unseen.
        """
        root, before = workdir.project.root, before or {}
        spelled = {spell(key): key for key in before for spell in (one_line, text.legible)}
        named = (
            workdir.prefix + path for section in scope.sections(diff) for path in scope.paths_in(section)
        )
        seen = scope.digests(root, {spelled.get(key, key) for key in named})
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


class Chats:
    def __init__(self) -> None:
        self._by_token: dict[str, SeenFiles] = {}

    def of(self, token: str) -> SeenFiles:
        for oldest in list(self._by_token)[:-_MOST_CHATS]:
            self._by_token.pop(oldest, None)
        return self._by_token.setdefault(token, SeenFiles())


def finished_in(diff: str, first: int, last: int) -> str:
    """The sections of `diff` whose last line is among lines `first` to `last`. A cut-off file isn't seen."""
    finished, line = [], 0
    for section in scope.sections(diff):
        line += section.count("\n")
        if line > last:
            break
        if line >= first:
            finished.append(section)
    return "".join(finished)
