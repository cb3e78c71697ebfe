"""Decides what a rollback changes: one chat's own work, or the whole state. Only the work tree is touched."""

import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base import bridge_folder, paths, sensitive
from cheap_labor.base.case_folding import Spelling
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import listed, one_line
from cheap_labor.git.conflicts import has_markers
from cheap_labor.project.workdir import Workdir
from cheap_labor.timeline import compare, files_in_use, merge, moves, own_work
from cheap_labor.timeline.git_work import GitWork
from cheap_labor.timeline.ledger import Ledger, git_state
from cheap_labor.timeline.step_log import AuthoredChange
from cheap_labor.timeline.steps import HUMAN, UNKNOWN, Step, author_name
from cheap_labor.timeline.versions import REPOSITORY, PathChange, by_path

_MOST_CONFLICTS_NAMED = 20


@dataclass
class Rollback:
    """`changes` lead from the files as they are to the files as they will be.

    A chat's rollback may be put to the human, so the remarks are worded for both.
    """

    step: Step
    folder: Path
    changes: list[PathChange] = field(default_factory=list)
    remarks_for_chat: list[str] = field(default_factory=list)
    remarks_for_human: list[str] = field(default_factory=list)
    head_moved: bool = False

    @property
    def names(self) -> list[str]:
        return own_work.names(self.folder, self.changes)

    @property
    def files(self) -> list[Path]:
        return [Path(change.path) for change in self.changes]

    def remark(self, text: str, for_human: str | None = None, *, first: bool = False) -> None:
        for remarks, words in ((self.remarks_for_chat, text), (self.remarks_for_human, for_human or text)):
            remarks.insert(0 if first else len(remarks), words)

    def describe(self, most: int = 40, reader: str = HUMAN) -> str:
        lines = list(self.remarks_for_human if reader == HUMAN else self.remarks_for_chat)
        for name, change in zip(self.names[:most], self.changes, strict=False):
            lines.append(f"{'restore' if change.after else 'delete'} {name}")
        if len(self.changes) > most:
            lines.append(f"and {len(self.changes) - most:,} more")
        return "\n".join(map(one_line, lines))


class RollbackPlanner:
    """For `reader`, a chat's id or HUMAN. `only` narrows the rollback to some files or folders."""

    def __init__(
        self, ledger: Ledger, workdir: Workdir, step: Step, reader: str, only: Sequence[str]
    ) -> None:
        self._ledger, self._workdir, self._step, self._reader = ledger, workdir, step, reader
        self._only = {os.path.normpath(workdir.folder / name) for name in only}
        self._spelling = Spelling(workdir.folder)
        self._result = Rollback(step, workdir.folder)
        self._git_work = GitWork(workdir, step)
        ledger.catch_up(workdir.folder)
        self._later: list[AuthoredChange] = []
        if step.number:
            self._later = ledger.log.changes_after(step.point, compare.narrower(workdir.folder, step.folder))

    def whole_state(self) -> Rollback:
        """Every file as it was at the step, whoever has changed it since."""
        differing = compare.since(self._ledger, self._step, self._workdir.folder)
        self._require_known(change.path for change in differing)
        changes = [PathChange(path, now, then) for path, then, now in differing if self._is_wanted(path)]
        new_repositories = {os.path.dirname(path) for path, _, now in differing if now == REPOSITORY}
        new_repositories.discard(str(self._workdir.folder))
        self._remark("Left alone (another repository)", new_repositories)
        changes = [each for each in changes if not paths.is_below(each.path, new_repositories)]
        incoming = {change.path for change in changes if self._git_work.is_incoming(change)}
        self._remark_on_operation(incoming)
        changes = [change for change in changes if change.path not in incoming]
        changes = self._leave_alone("the sparse checkout decides", changes, self._git_work.is_sparse_matter)
        self._finish(changes)
        going = {change.path for change in self._result.changes}
        taken_back = [each for each in self._later if each.change.path in going]
        self._remark_by_author("Takes back what {} changed", taken_back)
        return self._result

    def own_work(self, author: str, last: Step | None = None) -> Rollback:
        """One author's steps undone from the step on, up to any `last`. Raises on a conflict."""

        def goes(step: Step) -> bool:
            return step.author == author and (last is None or self._step.number <= step.number <= last.number)

        self._require_known(change.path for _, change in self._later)
        of_the_step = {change.path for change in self._ledger.log.changes_of(self._step)}

        def matters(each: AuthoredChange) -> bool:
            return self._is_wanted(each.change.path) and compare.is_at_stake(each.change.path, of_the_step)

        own = list(filter(matters, moves.followed(self._later, goes)))
        kept = [each for each in self._later if not goes(each.step) and matters(each)]
        overtaken = {each for each in own if self._git_work.has_overtaken(each.change.path, each.step)}
        self._remark_on_operation({each.change.path for each in overtaken})
        resolved = {each.change.path for each in own if self._resolved_an_old_conflict(each)}
        self._remark("Left alone (the merge that it was resolved for is over)", resolved)
        undoable = [each.change for each in own if each not in overtaken and each.change.path not in resolved]
        if own and self._git_work.has_stashed():
            self._result.remark("Changes have been stashed since. What the stash holds stays in it.")
        undoable = self._leave_alone("the sparse checkout decides", undoable, self._git_work.is_hidden)
        self._finish(self._undone(undoable), {each.change.path for each in kept})
        self._remark_by_author("Kept what {} changed", kept, "Keeps what {} changed")
        if is_partial := any(each.step.author == UNKNOWN for each in kept):
            self._result.remark("Older steps have lost their authors, so this undo may be partial.")
        if kept and (is_partial or not own):
            self._result.remarks_for_chat.append(
                "To take back others' work too, pass everyone=true, which asks the user."
            )
        return self._result

    def _resolved_an_old_conflict(self, own: AuthoredChange) -> bool:
        """To undo that would bring back the markers, with no merge left for them to belong to."""
        step, (path, before, _) = own
        if before is None or not self._git_work.may_have_ended_a_merge(path, step):
            return False
        size = self._ledger.contents.size(before.content)
        is_readable = size is not None and size <= merge.LARGEST_MERGED
        return is_readable and has_markers(self._ledger.contents.read(before.content))

    def _undone(self, own: list[PathChange]) -> list[PathChange]:
        changes, conflicts, ignored = [], [], []
        for path, history in sorted(by_path(own).items()):
            now = self._ledger.present.version(path)
            if now and not now.is_saved:
                changes.append(PathChange(path, now, history[0].before))  # `_finish` says that it stays
                continue
            try:
                changes.append(PathChange(path, now, merge.without(self._ledger.contents, history, now)))
            except merge.Conflict as conflict:
                # Everyone's runs rewrite logs and reports, and that mustn't hold up the undoing of source.
                if self._git_work.is_ignored(path):
                    ignored.append(path)
                else:
                    conflicts.append(self._name(path) + (f":{conflict.line}" if conflict.line else ""))
        if conflicts:
            places = one_line(listed(conflicts, _MOST_CONFLICTS_NAMED))
            if self._reader == HUMAN:
                raise UserError(
                    f"Nothing was changed: later steps build on this one, at {places}. "
                    "Undo those first, or restore everything to before it."
                )
            raise UserError(
                f"Nothing was changed: someone else has since changed what this would undo, at {places}. "
                "Undo the other files with `paths` and edit these yourself, "
                "or take everyone's work back with everyone=true."
            )
        self._remark("Left alone (ignored by git, and someone else has changed it since)", ignored)
        return [change for change in changes if change.before != change.after]

    def _finish(self, changes: list[PathChange], kept: Collection[str] = ()) -> None:
        """`kept` are the files in which others' work stays."""
        changes = [change for change in changes if not change.is_repository]
        wanted = {change.path for change in changes}
        changes = self._leave_alone(
            "too large to save; move it away to get the earlier one", changes, _has_outgrown
        )
        unsaved = {change.path for change in changes if not change.is_saved}
        self._remark("Left alone (too large to save, or unreadable)", unsaved)
        changes = [change for change in changes if not paths.is_below(change.path, unsaved)]
        changes = self._leave_alone(
            "that version was dropped to fit `timeline_mb`", changes, self._is_dropped
        )
        changes = self._leave_alone(
            "a running program has it locked; stop that and roll back again",
            changes,
            lambda change: files_in_use.is_locked(change.path),
        )
        staying = wanted.union(kept).difference(change.path for change in changes)
        changes = self._leave_alone(
            "another part of that database stays",
            changes,
            lambda change: not staying.isdisjoint(files_in_use.family(change.path)),
        )
        if self._reader != HUMAN:
            changes = self._leave_alone(
                "only the user may change it", changes, self._is_protected, "only you may change it"
            )
        going = {change.path for change in changes if change.after is None}
        changes = self._leave_alone(
            "something else is in its place", changes, lambda change: self._is_blocked(change, going)
        )
        self._result.changes = changes
        then, now = self._step.git, git_state(self._workdir)
        if then[:2] != now[:2]:
            self._result.head_moved = True
            moved = f"HEAD has moved from {then.place} to {now.place}. Commits and branches stay."
            self._result.remark(moved, first=True)
        still = [change.path for change in changes if self._git_work.is_staged(change.path)]
        self._remark("Still staged, as the index is never touched", still)

    def _is_dropped(self, change: PathChange) -> bool:
        return change.after is not None and self._ledger.contents.size(change.after.content) is None

    def _is_wanted(self, path: str) -> bool:
        return not self._only or paths.is_below(self._as_on_disk(path), self._only)

    def _require_known(self, changed: Iterable[str]) -> None:
        if missing := {path for path in self._only if not os.path.lexists(path)}:
            missing -= paths.with_parents(changed)
        if missing:
            name = self._name(min(missing))
            raise UserError(f"{name} is neither here nor in checkpoint {self._step.id}. Check the path.")

    def _is_protected(self, change: PathChange) -> bool:
        name = self._name(change.path)
        is_plan = name in (f"{bridge_folder.NAME}/{plan}" for plan in bridge_folder.PLAN_FILES)
        return bool(sensitive.protected_name(name)) and not is_plan

    def _is_blocked(self, change: PathChange, going: set[str]) -> bool:
        """Whether a file that is to come back would displace something that stays."""
        place = Path(self._as_on_disk(change.path))
        if change.before or str(place) in going:
            return False
        for above in reversed(place.relative_to(self._workdir.folder).parents[:-1]):
            folder = self._workdir.folder / above
            if str(folder) in going:
                return False
            if os.path.lexists(folder) and not stat.S_ISDIR(folder.lstat().st_mode):
                return True
        if place.is_symlink() or not place.is_dir():
            return os.path.lexists(place)
        inside = (each for each in place.rglob("*") if each.is_symlink() or not each.is_dir())
        return any(str(each) not in going for each in inside)

    def _leave_alone(
        self,
        why: str,
        changes: list[PathChange],
        stays: Callable[[PathChange], bool],
        why_for_human: str | None = None,
    ) -> list[PathChange]:
        """Returns the other changes."""
        staying = {change.path for change in changes if stays(change)}
        self._remark(f"Left alone ({why})", staying, f"Left alone ({why_for_human or why})")
        return [change for change in changes if change.path not in staying]

    def _remark_on_operation(self, incoming: Collection[str]) -> None:
        name = self._git_work.operation_under_way(incoming)
        self._remark(f"Left alone (the {name} under way brought it)", incoming)

    def _remark_by_author(
        self, heading: str, changes: list[AuthoredChange], for_human: str | None = None
    ) -> None:
        involved = [self._step, *{each.step.author: each.step for each in self._later}.values()]
        others = [each for each in changes if each.step.author != self._reader]
        self._result.remarks_for_chat += self._by_author(
            heading, others, lambda step: author_name(step.author, self._reader)
        )
        own_first = sorted(changes, key=lambda each: each.step.author != HUMAN)
        self._result.remarks_for_human += self._by_author(
            for_human or heading, own_first, lambda step: step.name_for_human(involved)
        )

    def _by_author(
        self, heading: str, changes: list[AuthoredChange], name_of: Callable[[Step], str]
    ) -> Iterator[str]:
        by_name: dict[str, list[PathChange]] = {}
        for step, change in changes:
            by_name.setdefault(name_of(step), []).append(change)
        for name, theirs in by_name.items():
            differing = [
                path for path, history in by_path(theirs).items() if history[0].before != history[-1].after
            ]
            if differing:
                yield f"{heading.format(name)}: {self._listed(differing)}"

    def _remark(self, heading: str, about: Collection[str], for_human: str | None = None) -> None:
        if about:
            names = self._listed(about)
            self._result.remark(f"{heading}: {names}", f"{for_human or heading}: {names}")

    def _listed(self, files: Collection[str]) -> str:
        return listed(sorted(set(map(self._name, files))))

    def _name(self, path: str) -> str:
        return str(paths.relative(self._workdir.folder, path))

    def _as_on_disk(self, path: str) -> str:
        return f"{self._workdir.folder}/{self._spelling.of(self._name(path))}"


def _has_outgrown(change: PathChange) -> bool:
    return not change.is_saved and change.after is not None and change.after.is_saved
