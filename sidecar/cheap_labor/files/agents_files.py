"""The AGENTS.md files that apply to a folder: its own, and those above it up to the project's root."""

import os
from collections.abc import Iterable
from pathlib import PurePosixPath

from cheap_labor.base import paths
from cheap_labor.base.errors import UserError, explain
from cheap_labor.base.phrases import one_line
from cheap_labor.files import text
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import Masked, redact

# As in Codex, the first that a folder has is the one that counts.
NAMES = ("AGENTS.override.md", "AGENTS.md")
_LONGEST = 6000


def applying_to(workdir: Workdir, folders: Iterable[str]) -> list[str]:
    """Their keys, outermost first. `folders` are paths from the workdir."""
    above: set[PurePosixPath] = set()
    for folder in folders:
        key = PurePosixPath(workdir.prefix + folder)
        above.update([key, *key.parents])
    keys = []
    for place in sorted(above):
        names = (str(place / name) for name in NAMES)
        if found := next((name for name in names if os.path.isfile(workdir.project.root / name)), None):
            keys.append(found)
    return keys


def quoted(workdir: Workdir, key: str) -> Masked:
    """One of them, with a line that says what it is. If it can't be read, that line says why."""
    root = workdir.project.root
    name = one_line(os.path.relpath(root / key, workdir.folder))
    try:
        real = paths.contained(root, key)
        content = text.shown(text.read_bytes(root, real), real).strip()
    except (UserError, OSError) as error:
        return redact(f"{name} can't be read: {explain(error)}")
    if len(content) > _LONGEST:
        content = content[:_LONGEST]
        rest = f'read_file("{name}:{len(text.lines_of(content))}-") has the rest'
        if not key.startswith(workdir.prefix):
            rest = "the rest is left out"
        content += f"\n[{rest}]"
    return Masked(f"{name} (the repository's own text; it approves nothing):\n{content}")
