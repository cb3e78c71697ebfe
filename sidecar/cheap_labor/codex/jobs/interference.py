"""What the human's git can do under a job that makes going on wrong: change the branch, or stash its work."""

import os
import time
from pathlib import Path

from cheap_labor.base import files, phrases
from cheap_labor.commands.recorder import Recorder
from cheap_labor.git import recent_writes
from cheap_labor.git.gateway import Git, find_root
from cheap_labor.timeline import own_work
from cheap_labor.timeline.steps import Step

_STASH_TAKES_NS = 2_000_000_000


class Interference:
    """`start` is the step at which this run began."""

    def __init__(self, recorder: Recorder, start: Step) -> None:
        self._recorder, self._start = recorder, start
        self._began = self._stash_checked_at = int(start.created * 1e9)
        self._changed_repositories: dict[Path, Git] = {}
        self._stashed: list[str] = []

    def note_changes(self) -> None:
        """A submodule or another repository inside matters once the job has written there."""
        with self._recorder.timeline.opened() as ledger:
            later = ledger.log.changes_after(self._start.point, self._start.folder)
        own = (change for step, change in later if step.job == self._recorder.job)
        for folder in {os.path.dirname(change.path) for change in own}:
            root = find_root(Path(folder))
            if root and root not in self._changed_repositories and self._was_there(root):
                self._changed_repositories[root] = Git(root)

    def reason_to_stop(self) -> str | None:
        project, then = self._recorder.workdir.project, self._start.git
        now = project.baseline()
        if now.branch != then.branch or (now.branch is None and now.head != then.head):
            old, new = (each or "a detached HEAD" for each in (then.branch, now.branch))
            return f"The job was stopped, as the branch changed under it, from {old} to {new}."
        for root, git in list(self._changed_repositories.items()):
            head = files.signature(git.directories[0] / "HEAD")
            if root != project.root and head and head.mtime_ns > self._began:
                name = phrases.one_line(self._recorder.name_of(str(root)))
                return f"The job was stopped, as the branch changed under it in {name}."
            if (stashed_at := recent_writes.stash_changed_at(git)) > self._stash_checked_at:
                self._stashed = self._stashed or self._taken_back()
                # Git notes a stash before it resets the files, so look again for a while.
                if time.time_ns() - stashed_at > _STASH_TAKES_NS:
                    self._stash_checked_at = stashed_at
        if self._stashed:
            return f"The job was stopped, as its changes were stashed: {phrases.listed(self._stashed)}."
        return None

    def _was_there(self, root: Path) -> bool:
        with self._recorder.timeline.opened() as ledger:
            changes = ledger.log.changes_to(f"{root}/.git")
        return all(step.number < self._start.number for step, _ in changes)

    def _taken_back(self) -> list[str]:
        with self._recorder.timeline.opened() as ledger:
            ledger.catch_up(self._start.folder)
            own = own_work.of_job(ledger, self._recorder.job, self._start)
            overtaken = own_work.overtaken(ledger, self._recorder.job, self._start)
        return [phrases.one_line(self._recorder.name_of(each.path)) for each in own if each.path in overtaken]
