"""What a pack did to one file."""

from typing import NamedTuple

from cheap_labor.base.phrases import count
from cheap_labor.files import hunks, text


class ChangedFile(NamedTuple):
    """For a move, `before` is the content at `moved_from`. `is_rewritten` means deleted, and written anew."""

    path: str
    before: bytes | None
    after: bytes | None
    moved_from: str | None
    is_rewritten: bool

    @property
    def summary(self) -> str:
        if self.after is None:
            return f"{self.moved_from or self.path} (deleted)"
        name = f"{self.moved_from} -> {self.path}" if self.moved_from else self.path
        if self.before == self.after or not all(map(text.is_text, (self.before or b"", self.after))):
            return name
        added, removed = hunks.added_and_removed(self.before or b"", self.after)
        if self.before is None:
            return f"{name} (new, {count(added, 'line')})"
        return f"{name} (+{added} -{removed})"
