"""The content that each chat was last shown. Its review is bound to that, and not to what is on disk."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from cheap_labor.base import files
from cheap_labor.git.commit_range import CommitRange
from cheap_labor.git.objects import small_blobs
from cheap_labor.project.workdir import Workdir
from cheap_labor.review import scope
from cheap_labor.review.scope import Digests


@dataclass
class SeenCommits:
    """A range that the chat asked for, and the files whose part of its diff was shown whole."""

    commits: CommitRange
    keys: set[str] = field(default_factory=set)


@dataclass
class _OwnEdits:
    """Digests of a file: before the chat's first edit in a row, and after its last."""

    before: str | None
    after: str | None


@dataclass
class SeenFiles:
    """`commits` is set while the chat's last diff was of commits, and not of the work tree."""

    files: Digests = field(default_factory=dict)
    commits: SeenCommits | None = None
    _in_diffs: set[str] = field(default_factory=set)
    _own_edits: dict[str, _OwnEdits] = field(default_factory=dict)
    # The last diff that was paged, and the first and last of the lines that were shown without a gap.
    _paged: tuple[int, int, int] = (0, 1, 0)

    def note_diff(self, workdir: Workdir, keys: Collection[str], before: Mapping[str, object]) -> None:
        """Notes the files that a diff showed whole, as they are now.

        `before` holds `scope.signatures` from before the diff was made, so that an edit in between is unseen.
        """
        root = workdir.project.root
        seen = scope.digests(root, keys)
        edited = [key for key, now in scope.signatures(root, seen).items() if before.get(key, now) != now]
        self.files |= seen | dict.fromkeys(edited, scope.UNSEEN)
        self._in_diffs |= seen.keys()
        self.commits = None

    def note_not_reached(self, workdir: Workdir, keys: Collection[str]) -> None:
        """For the files on a diff's other pages. An older sight of one is no part of this review."""
        now = scope.digests(workdir.project.root, self.files.keys() & keys)
        self.files = {key: seen for key, seen in self.files.items() if now.get(key, seen) == seen}

    def note_undone(self, workdir: Workdir, path: str, changed: Collection[str]) -> None:
        """A diff of `path` also shows which files below it have left the change."""
        self._in_diffs -= set(workdir.keys_below(self._in_diffs.difference(changed), path))

    def note_commits(self, commits: CommitRange, keys: Collection[str]) -> None:
        earlier = self.commits
        if earlier is None or (earlier.commits.old, earlier.commits.new) != (commits.old, commits.new):
            earlier = SeenCommits(commits)
        self.commits = SeenCommits(commits, earlier.keys.union(keys))

    def note_page(self, diff_hash: int, first: int, last: int) -> int:
        """Returns the line from which the chat has now been shown this diff without a gap."""
        earlier_hash, start, end = self._paged
        if earlier_hash != diff_hash or not start <= first <= end + 1:
            start, end = first, last
        self._paged = diff_hash, start, max(end, last)
        return start

    def note_edit(self, key: str, before: str | None, after: str | None) -> None:
        """The chat knows what it wrote. That makes the file seen if it knew, or needn't know, the rest."""
        self.commits = None
        earlier = self._own_edits.get(key)
        is_known = key in self.files and self.files[key] == before
        if is_known or before is None or after is None:
            self.files[key] = after
        elif earlier and earlier.after == before:
            earlier.after = after
        else:
            self._own_edits[key] = _OwnEdits(before, after)

    def note_move(
        self, workdir: Workdir, source: str, target: str, before: str | None, after: str | None
    ) -> None:
        """The moved file is seen unless it carries a change that the chat neither saw nor made."""
        base, earlier = workdir.project.baseline().base, self._own_edits.get(source)
        first = earlier.before if earlier and earlier.after == before else before
        if self.files.get(source) == before or _is_as_at(workdir, base, source, first):
            self.files[target] = after
        if not (workdir.project.root / source).exists():
            self.note_edit(source, before, None)

    def reviewed(
        self, workdir: Workdir, base: str | None, changed: Collection[str], cited: Collection[str]
    ) -> Digests:
        """Files that were only read as background are left out, unless there is nothing else to review."""
        wanted = self._in_diffs.union(changed)
        known = self.files | self._only_own_edits(workdir, base, changed)
        return {key: seen for key, seen in known.items() if not wanted or key in wanted or key in cited}

    def _only_own_edits(self, workdir: Workdir, base: str | None, changed: Collection[str]) -> Digests:
        """The files whose whole change from `base` the chat wrote, whether or not it read them."""
        now = scope.digests(workdir.project.root, self._own_edits.keys() & changed)
        found: Digests = {}
        for key, digest in now.items():
            edits = self._own_edits[key]
            is_seen = key in self.files and self.files[key] == digest
            if not is_seen and _is_as_at(workdir, base, key, edits.before):
                found[key] = edits.after
        return found


def _is_as_at(workdir: Workdir, commit: str | None, key: str, digest: str | None) -> bool:
    """Whether `digest` is that of the file in `commit`, with either line end."""
    git = workdir.project.git
    if git is None or commit is None or "\n" in key:
        return False
    (blob,) = small_blobs(git, [f"{commit}:{key}"], scope.LARGEST_READ)
    return blob is not None and digest in _digests_as_checked_out(blob)


def _digests_as_checked_out(blob: bytes) -> tuple[str, str]:
    return files.digest_of(blob), files.digest_of(blob.replace(b"\n", b"\r\n"))
