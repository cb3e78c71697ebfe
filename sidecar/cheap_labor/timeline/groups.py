"""Steps in groups, as a person thinks of them: one author's work on one task."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from cheap_labor.timeline.steps import HUMAN, Step
from cheap_labor.timeline.versions import PathChange

# After a pause this long, an author is taken to be at something else.
_PAUSE_SECONDS = 10 * 60


class ListedStep(NamedTuple):
    """`changes` are the first few of `total`."""

    step: Step
    changes: list[PathChange]
    total: int


@dataclass
class Group:
    """`steps` are oldest first, and all of the author's from the first to the last.

    A checkpoint and a rollback are each a group of their own.
    """

    steps: list[ListedStep] = field(default_factory=list)
    task: str = ""

    @property
    def first(self) -> Step:
        return self.steps[0].step

    @property
    def last(self) -> Step:
        return self.steps[-1].step


def grouped(oldest_first: Iterable[ListedStep]) -> list[Group]:
    """Newest first, by when each began."""
    groups: list[Group] = []
    growing: dict[str, Group] = {}
    tasks: dict[str, str] = {}
    job_titles: dict[str | None, str] = {}
    for listed in oldest_first:
        step = listed.step
        if step.kind == "job":
            job_titles[step.job] = step.title
            growing.pop(step.author, None)
        elif step.kind == "task":
            tasks[step.author] = step.title
            growing.pop(step.author, None)
        elif step.kind == "task done":
            # A chat often names its task only once it is done.
            if (finished := growing.pop(step.author, None)) and not finished.task:
                finished.task = step.title
            tasks.pop(step.author, None)
        elif step.kind in ("checkpoint", "rollback", "earlier"):
            groups.append(Group([listed]))
            growing.clear()
        else:
            if step.author != HUMAN:
                growing.pop(HUMAN, None)
            if not _continues(growing.get(step.author), step):
                task = job_titles.get(step.job, "") if step.kind == "codex" else tasks.get(step.author, "")
                growing[step.author] = Group(task=task)
                groups.append(growing[step.author])
            growing[step.author].steps.append(listed)
    return sorted(groups, key=lambda group: group.first.created)[::-1]


def _continues(group: Group | None, step: Step) -> bool:
    if group is None or group.last.folder != step.folder:
        return False
    if "codex" in (group.last.kind, step.kind):
        return group.last.job == step.job
    return step.created - group.last.created < _PAUSE_SECONDS
