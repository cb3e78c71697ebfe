"""One chat: who it is on the timeline, and what it has been shown."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.review.seen_files import SeenFiles
from cheap_labor.timeline.versions import content_id

_MOST_READS = 2000


@dataclass
class Reads:
    """By absolute path, the content id that each file had when the chat last read it."""

    contents: dict[str, str] = field(default_factory=dict)


@dataclass
class Chat:
    """`reads` outlive the sidecar. The rest is kept in memory."""

    id: str
    reads: Reads = field(default_factory=Reads)
    seen: SeenFiles = field(default_factory=SeenFiles)
    has_unsaved_reads: bool = False
    told: set[Hashable] = field(default_factory=set)
    # The editor's errors, by file and message, when the chat was last told of them.
    known_errors: Counter[tuple[Path, str]] | None = None

    def is_news(self, remark: Hashable) -> bool:
        """True the first time only, so that nothing is said twice."""
        is_new = remark not in self.told
        self.told.add(remark)
        return is_new

    def once(self, note: str) -> str:
        """`note`, or nothing if the chat has had it."""
        return note if note and self.is_news(note) else ""

    def note_read(self, file: Path, content: bytes, *, is_part: bool = False) -> None:
        contents = self.reads.contents
        if is_part and str(file) in contents:  # what has changed since may be in another part
            return
        contents.pop(str(file), None)
        contents[str(file)] = content_id(content)
        if len(contents) > _MOST_READS:
            del contents[next(iter(contents))]
        self.has_unsaved_reads = True

    def last_read(self, file: Path) -> str | None:
        return self.reads.contents.get(str(file))

    def has_read(self, file: Path, content: bytes) -> bool:
        """Whether `content` is just what it last read there."""
        return self.last_read(file) == content_id(content)
