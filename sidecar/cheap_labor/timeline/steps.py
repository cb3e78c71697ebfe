"""A step: who did what, and the point on the timeline at which it began."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

# An author is one of these, or a chat's id.
HUMAN = "human"
# Steps of any authors that the size budget joined, and checkpoints from before steps had authors.
UNKNOWN = "unknown"

StepKind = Literal[
    "files",  # what the human changed
    "checkpoint",  # a named point, which changes nothing
    "edit",
    "plan",
    "task",  # where a chat began a task of its plan. It changes nothing
    "task done",
    "command",
    "job",  # where one run of a Codex job starts. Its changes are the "codex" steps that follow
    "codex",
    "rollback",
    "earlier",  # see UNKNOWN
]


class GitState(NamedTuple):
    """How git stood at the time `seen_at`."""

    head: str | None = None
    branch: str | None = None
    seen_at: float = 0

    @property
    def place(self) -> str:
        return f"{self.branch or 'a detached HEAD'} at {(self.head or 'no commit')[:8]}"


@dataclass(frozen=True)
class Step:
    """The files of `folder` stood as they did at this step until the change after number `point`."""

    number: int
    id: str
    author: str
    kind: StepKind
    title: str
    job: str | None
    folder: Path
    created: float
    point: int
    git: GitState

    @property
    def is_assistants(self) -> bool:
        return self.author not in (HUMAN, UNKNOWN)

    @property
    def is_named(self) -> bool:
        return self.kind == "checkpoint"

    @property
    def is_task_mark(self) -> bool:
        """It only serves to group the steps around it."""
        return self.kind in ("task", "task done")

    def name_for_human(self, among: Iterable["Step"] = ()) -> str:
        """Its author, as in the middle of a sentence. A chat has its number only where there are several."""
        if not self.is_assistants:
            return author_name(self.author, HUMAN)
        name = "Codex" if self.kind in ("job", "codex") else "ChatGPT"
        has_company = any(each.is_assistants and each.author != self.author for each in among)
        return f"{name} {self.author[:4]}" if has_company else name

    def author_name(self, reader: str) -> str:
        """As the author `reader` is told it."""
        name = author_name(self.author, reader)
        return f"Codex for {name}" if self.kind in ("job", "codex") else name

    def summary(self, reader: str) -> str:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(self.created))
        return f"{self.id}  {when}  {self.author_name(reader)}  {self.kind}  {self.title}".rstrip()


def author_name(author: str, reader: str) -> str:
    if author == HUMAN:
        return "you" if reader == HUMAN else "the user"
    if author == UNKNOWN:
        return "someone"
    return "this chat" if author == reader else f"chat {author[:4]}"
