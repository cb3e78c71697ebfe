"""The parts of a request that an editor lays out: what to know, and the files that it changes."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

Content = Callable[[], bytes | None]


class Remark(NamedTuple):
    text: str
    kind: Literal["command", "info", "warning", "error"] = "info"


class ProposedFile(NamedTuple):
    """A side is None where the file doesn't exist, and is read only when it is shown."""

    file: Path
    before: Content | None
    after: Content | None

    @property
    def status(self) -> str:
        if self.before is None:
            return "added"
        return "deleted" if self.after is None else "modified"
