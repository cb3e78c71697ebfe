"""The editor says that the human saved a file, so whatever is running beside them didn't write it."""

import os
from pathlib import Path

from cheap_labor.state import SidecarState


def note_save(sidecar: SidecarState, file: Path) -> None:
    real = Path(os.path.realpath(file))
    sidecar.agents.note_editor_save(real)
    sidecar.timelines.note_editor_save(real)
