"""Whether anyone else has changed the project since a chat last did something there."""

from cheap_labor.base import paths
from cheap_labor.project.workdir import Workdir
from cheap_labor.state import SidecarState

_MOST_ASKED_ABOUT = 50


def others_have_worked(sidecar: SidecarState, workdir: Workdir, chat_id: str) -> bool:
    """Files that git ignores, such as a server's log, don't count."""
    with sidecar.timelines.of(workdir.folder).opened() as ledger:
        ledger.catch_up(workdir.folder)
        own = (
            step for step in ledger.log.newest(workdir.folder, _MOST_ASKED_ABOUT) if step.author == chat_id
        )
        last = next(own, None)
        later = ledger.log.changes_after(last.point, workdir.folder) if last else []
    theirs = {change.path for step, change in later if step.author != chat_id}
    keys = {str(paths.relative(workdir.project.root, path)) for path in theirs}
    git = workdir.project.git
    if git is None or not 0 < len(keys) <= _MOST_ASKED_ABOUT:
        return bool(keys)
    return keys != git.ignored_among(keys)
