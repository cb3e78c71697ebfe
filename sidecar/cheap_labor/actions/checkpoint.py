"""Naming the present point of the timeline."""

from dataclasses import dataclass

from cheap_labor.base import paths
from cheap_labor.project.workdir import Workdir
from cheap_labor.state import SidecarState


@dataclass(frozen=True)
class Checkpoint:
    """`unsaved` are the files and folders that are too large, or unreadable."""

    id: str
    unsaved: list[str]


def take_checkpoint(sidecar: SidecarState, workdir: Workdir, author: str, note: str) -> Checkpoint:
    with sidecar.timelines.of(workdir.folder).opened() as ledger:
        step = ledger.mark(workdir, author, "checkpoint", note)
        unsaved = ledger.present.unsaved_in(workdir.folder)
    workdir.project.changed.emit()
    return Checkpoint(step.id, [str(paths.relative(workdir.folder, path)) for path in unsaved])
