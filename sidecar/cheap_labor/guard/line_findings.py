"""Reads the diff for a decision. Findings that were dismissed, or whose rule misfires here, are left out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cheap_labor.base import paths
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, one_line
from cheap_labor.consent import dismissals
from cheap_labor.findings.finding import LineFinding
from cheap_labor.guard.decision import Decision, Revise
from cheap_labor.history.advice import Suggestion
from cheap_labor.history.pair_advisor import exists_in
from cheap_labor.project.baseline import Baseline
from cheap_labor.project.change import Change
from cheap_labor.project.project import Project
from cheap_labor.redaction import scope

if TYPE_CHECKING:
    from cheap_labor.findings.reader import Reading

# The files that are judged as git stored them, each with its blob. None is a file that won't be there.
Stored = Mapping[str, str | None]


def read(
    project: Project, change: Change, keys: Sequence[str], stored: Stored | None = None, patience: float = 0
) -> "Reading | None":
    """None if none of `keys` has a diff to read. Waits up to `patience` seconds for the word index."""
    stored = stored or {}
    keys = [key for key in keys if key in change.files or key in stored]
    if opened := _opened_subfolder(project):
        keys = [key for key in keys if key.startswith(opened)]
    if not keys or change.baseline.base is None:
        return None
    return project.diff_reader.of_change(change.baseline.base, keys, change.files, stored, patience)


def reviser(project: Project, reading: "Reading | None", keys: Sequence[str]) -> Revise | None:
    """None unless every one of `keys` has a diff: a file that is only named says nothing yet."""
    clues = reading and reading.clues
    if not clues or not clues.changes.keys() >= set(keys) or _opened_subfolder(project):
        return None

    def revise(
        suggestions: Sequence[Suggestion], judged: Sequence[str], covered: Collection[str]
    ) -> list[Suggestion]:
        from cheap_labor.history import diff_model  # numpy is slow to import

        return diff_model.revised(suggestions, clues, judged, covered, partial(exists_in, project.root))

    return revise


def left_by_commit(change: Change, keys: Sequence[str]) -> Stored:
    """A commit of `keys` has every other file as it is at HEAD."""
    committed = set(keys)
    return {key: entry.head for key, entry in change.uncommitted.items() if key not in committed}


def added(
    project: Project, baseline: Baseline, decision: Decision, reading: "Reading | None", patience: float = 0
) -> Decision:
    """Waits up to `patience` seconds to learn which rules misfire."""
    if reading is None or not (reading.findings or reading.notes):
        return decision
    dismissed = set(dismissals.recorded(project.root))
    findings = [each for each in reading.findings if each.fingerprint not in dismissed]
    notes = list(reading.notes)
    if hidden := len(reading.findings) - len(findings):
        notes.append(
            f"A person dismissed {count(hidden, 'line finding')}; see `cheap-labor dismiss --reset`."
        )
    if findings and project.misfires and baseline.base:
        off = project.misfires.rules_off(baseline.base, patience)
        for rule in sorted(off.keys() & {each.rule for each in findings}):
            notes.append(f"The rule {rule} is off here: {off[rule]} recent commits would have tripped it.")
        findings = [each for each in findings if each.rule not in off]
    return replace(decision, line_findings=findings, notes=(*decision.notes, *notes))


def dismiss(project: Project, path: str, line: int | None) -> list[LineFinding]:
    """The current change's findings at that line, or in the whole file. Only a person may do this."""
    change = project.change()
    reading = read(project, change, list(change.files))
    found = [each for each in (reading.findings if reading else ()) if each.path == path]
    found = [each for each in found if line in (None, each.line)]
    if not found:
        place = one_line(path if line is None else f"{path}:{line}")
        raise UserError(f"There is no line finding at {place}. `cheap-labor check` lists them.")
    dismissals.record(project.root, {each.fingerprint for each in found})
    project.changed.emit()
    return found


def restore_dismissed(project: Project) -> int:
    restored = dismissals.forget(project.root)
    project.changed.emit()
    return restored


def _opened_subfolder(project: Project) -> str:
    """The prefix of the keys that the current chat may read. Findings and clues mustn't quote the rest."""
    current = scope.current()
    below = current and paths.relative(project.root, str(current.folder))
    return f"{below}/" if below else ""
