"""The project's AGENTS.md files. Codex sends them to its model by itself, so we do if one holds a secret."""

import os
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import paths
from cheap_labor.base.errors import UserError
from cheap_labor.files import agents_files, text
from cheap_labor.git.gateway import find_root

_LONGEST = 32 << 10  # as in Codex


def files_for(folder: Path, other_names: list[str]) -> list[Path]:
    """Outermost first. `other_names` are those that the user has told Codex to look for too."""
    found = []
    for place in reversed((folder, *folder.parents)):
        candidates = (place / name for name in (*agents_files.NAMES, *other_names))
        if file := next(filter(os.path.lexists, candidates), None):
            found.append(file)
    return found


def masked_if_need_be(folder: Path, files: list[Path]) -> str | None:
    """The text of those in the project, or None if Codex may read them itself."""
    top, pieces, has_masks = find_root(folder) or folder, [], False
    for file in files:
        with suppress(UserError, OSError):
            key = paths.contained(top, str(file))
            content, path = text.read_bytes(top, key), os.path.relpath(top / key, folder)
            pieces.append(text.shown(content, path))
            has_masks |= pieces[-1] != text.shown(content, path, masked=False)
    if not has_masks:
        return None
    return "\n\n".join(["# The project's AGENTS.md", *pieces])[:_LONGEST]
