"""The folder that a session works in. It may be a whole repository, a part of one, or in none."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cheap_labor.base import paths
from cheap_labor.base.case_folding import Spelling
from cheap_labor.project.project import Project


@dataclass(frozen=True)
class Workdir:
    """A "path" is relative to `folder`, and a "key" to the project's root."""

    folder: Path
    project: Project

    @property
    def prefix(self) -> str:
        below = paths.relative(self.project.root, str(self.folder))
        return f"{below}/" if below else ""

    def path(self, typed: str, *, follow: bool = True) -> str:
        """Where `typed` really leads. Refuses what lies outside the folder."""
        is_key = self.prefix and typed.startswith(self.prefix) and not (self.folder / self.prefix).exists()
        if is_key:  # the guard's messages give keys
            typed = typed.removeprefix(self.prefix)
        if typed.startswith("~/"):
            typed = os.path.expanduser(typed)
        return Spelling(self.folder).of(paths.contained(self.folder, typed, follow=follow))

    def key(self, path: str) -> str:
        return self.project.path_keys.tracked_spelling((self.prefix + path).rstrip("/"))

    def keys_below(self, keys: Iterable[str], path: str = "") -> list[str]:
        """Those of `keys` that are at or below `path`."""
        top = self.key(path)
        return [key for key in keys if not top or key == top or key.startswith(top + "/")]
