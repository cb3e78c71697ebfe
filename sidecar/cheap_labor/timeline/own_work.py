"""What one author's steps did, apart from whatever others did between them."""

from collections.abc import Iterable
from pathlib import Path

from cheap_labor.base import paths
from cheap_labor.timeline import merge
from cheap_labor.timeline.ledger import Ledger
from cheap_labor.timeline.steps import Step
from cheap_labor.timeline.versions import PathChange, by_path


def of_job(ledger: Ledger, job: str, since: Step) -> list[PathChange]:
    """The net changes of a job or a command from the step `since` on."""
    later = ledger.log.changes_after(since.point, since.folder)
    return net(ledger, (change for step, change in later if step.job == job))


def of_steps(ledger: Ledger, first: Step, last: Step) -> list[PathChange]:
    """The net changes of one author's steps, from `first` to `last`."""
    later = ledger.log.changes_after(first.point, first.folder)
    own = (each for each in later if each.step.author == first.author and each.step.kind != "plan")
    return net(ledger, (change for step, change in own if first.number <= step.number <= last.number))


def overtaken(ledger: Ledger, job: str, since: Step) -> set[str]:
    """The files that someone else changed after the job had."""
    own, found = set(), set()
    for step, change in ledger.log.changes_after(since.point, since.folder):
        if step.job == job:
            own.add(change.path)
        elif change.path in own:
            found.add(change.path)
    return found


def net(ledger: Ledger, own: Iterable[PathChange]) -> list[PathChange]:
    """One change a file, by path. A file has several where others' changes can't be taken out."""
    found = []
    for path, changes in sorted(by_path(each for each in own if not each.is_repository).items()):
        after = changes[-1].after
        try:
            before = merge.without(ledger.contents, changes, after)
        except merge.Conflict:
            found += changes
        else:
            if before != after:
                found.append(PathChange(path, before, after))
    return found


def names(folder: Path, changes: Iterable[PathChange]) -> list[str]:
    """Each file once, by its path from `folder`."""
    return list(dict.fromkeys(str(paths.relative(folder, change.path)) for change in changes))
