"""The result of a run that implements: what matters most first, then as much of the diff as fits."""

from dataclasses import dataclass

from cheap_labor.base import phrases
from cheap_labor.commands.changes import JobChanges
from cheap_labor.commands.results import CommandResult
from cheap_labor.diff import pages
from cheap_labor.diff.file_diff import FileDiff, paths_of
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import Masked, redact
from cheap_labor.timeline import compare
from cheap_labor.timeline.timeline import Timeline

_ROOM = 15_500


@dataclass(frozen=True)
class JobReport:
    outcome: JobOutcome
    changes: JobChanges
    verdict: str
    verification: str
    notes: list[str]
    summaries: list[str]

    def deliver(self, job: Job, workdir: Workdir, timeline: Timeline) -> JobOutcome:
        """The job's outcome. The files that its text shows whole are stored, so a review can cover them."""
        text = self._text(self.outcome.text, first_checkpoint=job.record.data.checkpoint)
        diff, whole = _diff(timeline, workdir, self.changes, _ROOM - len(text))
        with job.storing() as details:
            details.unreported = None
            details.shown_whole = [workdir.prefix + path for path in paths_of(whole)]
            details.signatures = self.changes.signatures(workdir)
        return JobOutcome(self.outcome.state, lines(text, diff))

    def _text(self, reason: str, first_checkpoint: str | None) -> Masked:
        since = self.changes.since.id
        parts = []
        if reason:
            undo = f', and rollback(id="{since}") undoes the changes below' if self.changes.paths else ""
            parts.append(f"{reason} codex_reply continues the job{undo}.")
        parts += [self.verdict, self.verification, *self.notes, f"checkpoint: {since}"]
        if first_checkpoint != since:
            parts.append(f'With its earlier runs: git_diff(since="{first_checkpoint}")')
        return lines(*parts, *self.summaries, self.changes.summary)


def verification(verify: list[str] | None, result: CommandResult | None) -> str:
    if not verify:
        return "verify: none was given, so we tested nothing"
    line = phrases.shortened(phrases.command_line(verify), 200)
    if result is None:
        return f"verify: not run on the last turn ({line})"
    if result.passed:
        return f"verify: passed ({line})"
    return f"verify: {'stopped' if result.stopped_because else 'failed'} ({line})\n{result}"


def lines(*parts: str) -> Masked:
    return Masked("\n".join(redact(part) for part in parts if part))


def _diff(timeline: Timeline, workdir: Workdir, changes: JobChanges, room: int) -> tuple[str, list[FileDiff]]:
    """As much of the diff as fits in `room`, and the files that this shows whole."""
    if not changes.paths:
        return "", []
    rest = f'[The rest of the diff: git_diff(since="{changes.since.id}"), with `path` or `offset`]'
    with timeline.opened() as ledger:
        diff = compare.diff_of(ledger.contents, workdir.folder, changes.changes, room)
    text, whole = pages.beginning(diff, room)
    if len(whole) < len(diff.files):
        text += rest
    return Masked(text), whole
