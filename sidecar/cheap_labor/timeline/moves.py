"""Files that were moved: one step deleted them, and made the same content elsewhere."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from cheap_labor.timeline.step_log import AuthoredChange
from cheap_labor.timeline.steps import Step
from cheap_labor.timeline.versions import PathChange, content_id

_EMPTY = content_id(b"")


def among(changes: Iterable[PathChange]) -> dict[str, str]:
    """Each old path's new one."""
    changes = [change for change in changes if not change.is_repository]
    gone = {change.before.content: change.path for change in changes if change.before and not change.after}
    gone.pop(_EMPTY, None)
    found = {}
    for change in changes:
        if change.after and not change.before and change.after.content in gone:
            found[gone.pop(change.after.content)] = change.path
    return found


def followed(later: Sequence[AuthoredChange], is_own: Callable[[Step], bool]) -> list[AuthoredChange]:
    """One's own changes among `later`. Those to a file that another has moved since go by its new path."""
    own: list[AuthoredChange] = []
    for step, group in groupby(later, key=lambda each: each.step):
        if is_own(step):
            own += group
        elif own and (moved := among(each.change for each in group)):
            for made in [each.change.path for each in own if not each.change.before]:
                moved.pop(made, None)  # to undo it would delete what the other has taken up
            own = [each._replace(change=_moved(each.change, moved)) for each in own]
    return own


def _moved(change: PathChange, moved: dict[str, str]) -> PathChange:
    return change._replace(path=moved.get(change.path, change.path))
