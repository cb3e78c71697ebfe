"""What a job or a command changed since its checkpoint, and the guard's decision on that."""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass

from cheap_labor.base import files, phrases
from cheap_labor.guard import judge, messages
from cheap_labor.guard.decision import Decision
from cheap_labor.jobs.job import Job
from cheap_labor.project.workdir import Workdir
from cheap_labor.timeline import checkpoints, compare
from cheap_labor.timeline.checkpoints import Checkpoint

_MOST_NAMED = 12
# More files than the diff in one reply has room for.
_MOST_SIGNED = 500


@dataclass(frozen=True)
class Changes:
    """`tree` is the folder as it was left, and was `taken` at that nanosecond.

    `lost` paths are gone although the checkpoint doesn't cover them.
    """

    since: Checkpoint
    tree: str
    taken: int
    paths: list[str]
    lost: list[str]
    decision: Decision

    @property
    def summary(self) -> str:
        loss = f"Deleted, and in no checkpoint: {_named(self.lost)}.\n" if self.lost else ""
        if not self.paths:
            return f"{loss}No file changed. Files that git ignores aren't checked."
        return f"{loss}{phrases.count(len(self.paths), 'file')} changed: {_named(self.paths)}"

    @property
    def verdict(self) -> str:
        return messages.verdict(self.decision)

    def signatures(self, workdir: Workdir) -> dict[str, tuple[int, ...] | None]:
        """By key, to tell later which files are as in `tree`. One edited already matches nothing."""
        found = {
            workdir.key(path): files.signature(workdir.folder / path) for path in self.paths[:_MOST_SIGNED]
        }
        return {key: () if each and each[0] > self.taken else each for key, each in found.items()}


def conclude(job: Job, workdir: Workdir, checkpoint: Checkpoint, first: Checkpoint) -> Changes:
    """What changed since `checkpoint`. Stores with the job all that it has changed since its `first` one.

    The guard judges the whole job. A file that only the user edited, between two runs, is no part of it.
    """
    taken = time.time_ns()
    tree = compare.present(workdir.folder, checkpoint).tree

    def changed_since(start: Checkpoint) -> list[str]:
        same = start.snapshot.tree == tree
        return [] if same else list(compare.differences(workdir.folder, start.snapshot.tree, tree))

    paths, earlier = changed_since(checkpoint), set(job.record.data.changed)
    if earlier:
        earlier.intersection_update(changed_since(first))
    of_the_job = sorted(earlier.union(paths))
    if tree != first.snapshot.tree:
        checkpoints.keep_outcome(workdir.folder, first, tree)
    with job.storing() as details:
        details.changed, details.outcome_tree = of_the_job, tree
    lost = sorted(
        path for path in checkpoint.snapshot.uncovered if not os.path.lexists(workdir.folder / path)
    )
    return Changes(checkpoint, tree, taken, paths, lost, _judge(workdir, of_the_job))


def _judge(workdir: Workdir, paths: Iterable[str]) -> Decision:
    change = workdir.project.change()
    # A file that is back as it was at the base is no part of the change, and is never denied.
    keys = [key for key in map(workdir.key, paths) if key in change.files or workdir.project.git is None]
    return judge.judge_finally(workdir.project, change, keys)


def _named(paths: list[str]) -> str:
    return phrases.listed([phrases.shortened(phrases.one_line(path), 120) for path in paths], _MOST_NAMED)
