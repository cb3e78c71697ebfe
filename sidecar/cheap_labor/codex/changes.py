"""What a job or a command changed since its checkpoint, and the guard's decision on that."""

from collections.abc import Iterable
from dataclasses import dataclass

from cheap_labor.base import wording
from cheap_labor.guard import report
from cheap_labor.guard.decision import Decision
from cheap_labor.project import judging
from cheap_labor.workbench import checkpoints
from cheap_labor.workbench.bench import Workbench
from cheap_labor.workbench.checkpoints import Checkpoint


@dataclass(frozen=True)
class Changes:
    paths: list[str]
    decision: Decision

    @property
    def summary(self) -> str:
        if not self.paths:
            return "No file changed. Files that git ignores aren't checked."
        names = wording.listed(
            [wording.shortened(wording.one_line(path), 120) for path in self.paths[:12]], 12
        )
        return f"{wording.count(len(self.paths), 'file')} changed: {names}{', …' * (len(self.paths) > 12)}"

    @property
    def verdict(self) -> str:
        return report.verdict(self.decision)


def changes_since(bench: Workbench, checkpoint: Checkpoint, earlier: Iterable[str] = ()) -> Changes:
    """The guard also judges the `earlier` paths of the same job."""
    paths = checkpoints.changed_paths(bench.folder, checkpoint)
    change = bench.project.change()
    # A file that is back as it was at the base is no part of the change, and is never denied.
    judged = map(bench.key, dict.fromkeys([*earlier, *paths]))
    keys = [key for key in judged if key in change.files or bench.project.git is None]
    return Changes(paths, judging.judge_change(bench.project, change, keys))
