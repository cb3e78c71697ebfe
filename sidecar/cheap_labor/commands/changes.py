"""What a job or a command itself changed, and the guard's decision on that."""

import time
from dataclasses import dataclass

from cheap_labor.base import files, phrases
from cheap_labor.commands.recorder import Recorder
from cheap_labor.guard import judge
from cheap_labor.guard.decision import Decision
from cheap_labor.project.workdir import Workdir
from cheap_labor.timeline import compare, own_work
from cheap_labor.timeline.steps import Step
from cheap_labor.timeline.versions import PathChange

_MOST_NAMED = 12
# More files than the diff in one reply has room for.
_MOST_SIGNED = 500


@dataclass(frozen=True)
class JobChanges:
    """The job's own `changes` from the step `since` on, as they stood at the nanosecond `taken`.

    `overtaken` are those of its `paths` that someone else changed afterwards. `unsaved` can't be undone,
    nor can the removal of `removed_output`.
    """

    since: Step
    taken: int
    changes: list[PathChange]
    paths: list[str]
    overtaken: list[str]
    unsaved: list[str]
    removed_output: list[str]
    decision: Decision

    @property
    def summary(self) -> str:
        lines = []
        if self.unsaved:
            lines.append(
                f"Too large to save or unreadable, so read-only in the sandbox: {_named(self.unsaved)}"
            )
        if self.removed_output:
            lines.append(f"Removed, and not saved, as a tool makes it: {_named(self.removed_output)}")
        if self.overtaken:
            lines.append(f"Changed by someone else afterwards: {_named(self.overtaken)}")
        if self.paths:
            lines.append(f"{phrases.count(len(self.paths), 'file')} changed: {_named(self.paths)}")
        elif not self.removed_output:
            lines.append("No file changed.")
        return "\n".join(lines)

    def signatures(self, workdir: Workdir) -> dict[str, tuple[int, ...] | None]:
        """By key, to tell later which files are as the job left them. One edited since matches nothing."""
        signatures: dict[str, tuple[int, ...] | None] = {}
        for path in self.paths[:_MOST_SIGNED]:
            seen = files.signature(workdir.folder / path)
            is_edited = path in self.overtaken or (seen is not None and seen.ctime_ns > self.taken)
            signatures[workdir.key(path)] = () if is_edited else seen
        return signatures


def conclude(recorder: Recorder, since: Step, first: Step) -> JobChanges:
    """What the job changed from the step `since` on. The guard judges all of it, from its `first` step."""
    workdir, taken = recorder.workdir, time.time_ns()
    with recorder.timeline.opened() as ledger:
        changes = own_work.of_job(ledger, recorder.job, since)
        of_the_job = changes if first == since else own_work.of_job(ledger, recorder.job, first)
        overtaken = own_work.overtaken(ledger, recorder.job, since) & {change.path for change in changes}
        removed_output = ledger.present.output_removed_since(since.created, workdir.folder)
        unsaved = ledger.present.unsaved_in(workdir.folder)
    decision = Decision([])
    if of_the_job:
        current = workdir.project.change()
        changes = compare.source_first(workdir, current, changes)
        keys = list(map(workdir.key, own_work.names(workdir.folder, of_the_job)))
        decision = judge.judge_finally(workdir.project, current, keys)
    return JobChanges(
        since,
        taken,
        changes,
        own_work.names(workdir.folder, changes),
        list(map(recorder.name_of, sorted(overtaken))),
        list(map(recorder.name_of, unsaved)),
        list(map(recorder.name_of, removed_output)),
        decision,
    )


def _named(paths: list[str]) -> str:
    return phrases.listed([phrases.shortened(phrases.one_line(path), 120) for path in paths], _MOST_NAMED)
