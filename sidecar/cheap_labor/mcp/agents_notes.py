"""The AGENTS.md files that a chat is given beside a result, each once."""

import os
from collections.abc import Iterable

from cheap_labor.base import files
from cheap_labor.files import agents_files
from cheap_labor.mcp.tool import ToolCall
from cheap_labor.redaction.mask import Masked

_ROOM_FOR_AGENTS_FILES = 9000


def agents_files_for(call: ToolCall, paths: Iterable[str]) -> Masked:
    """The AGENTS.md files that apply to these files, less those that the chat has had as they stand."""
    room, parts = _ROOM_FOR_AGENTS_FILES, []
    for key in agents_files.applying_to(call.workdir, {os.path.dirname(path) for path in paths}):
        if _version(call, key) in call.chat.told:
            continue
        part = agents_files.quoted(call.workdir, key)
        room -= len(part)
        if room < 0:  # it comes with a later reply
            break
        note_as_known(call, key)
        parts.append(part)
    return Masked("\n".join(parts))


def note_as_known(call: ToolCall, key: str) -> None:
    """For a file that the chat has read or written. If it is an AGENTS.md, it needn't be given again."""
    if os.path.basename(key).startswith("AGENTS."):
        call.chat.told.add(_version(call, key))


def _version(call: ToolCall, key: str) -> tuple[str, files.Signature | None]:
    return key, files.signature(call.project.root / key, follow=True)
