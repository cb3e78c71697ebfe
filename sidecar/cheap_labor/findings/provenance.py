"""Whether two files got a value in the same commit."""

import functools

from cheap_labor.git import word_search
from cheap_labor.git.gateway import Git
from cheap_labor.git.listings import commit_paths

_COMMITS_SEARCHED = 3000
_LARGEST_COMMIT = 30


class Provenance:
    """The history up to `head`. It is searched only when a rule asks, and each answer is kept."""

    def __init__(self, git: Git, head: str | None) -> None:
        self.head = head
        self._git = git
        self._latest = functools.lru_cache(256)(self._find_latest)

    def common_origin(self, value: str, path: str, other: str) -> str | None:
        """The commit that last gave `value` to `other`, if it is a small one that gave it to `path` too."""
        commit, paths = self._latest(value, other)
        if commit is None or path not in paths or len(paths) > _LARGEST_COMMIT:
            return None
        names = [f"{revision}:{each}" for each in (path, other) for revision in (f"{commit}^", commit)]
        counts = [(content or b"").count(value.encode()) for content in self._git.blobs(names)]
        return commit if counts[0] < counts[1] and counts[2] < counts[3] else None

    @functools.cached_property
    def _since(self) -> int:
        return word_search.time_of_ancestor(self._git, self.head or "HEAD", _COMMITS_SEARCHED)

    def _find_latest(self, value: str, path: str) -> tuple[str | None, list[str]]:
        if self.head is None:
            return None, []
        commit = word_search.latest_adding_or_removing(self._git, value, path, self.head, self._since)
        return commit, commit_paths(self._git, commit) if commit else []
