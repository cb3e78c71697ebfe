"""What a chat is told beside a result, and only once: the guard's remarks, and AGENTS.md files."""

import dataclasses
import os
from collections.abc import Iterable

from cheap_labor.base import files
from cheap_labor.base.phrases import listed, one_line
from cheap_labor.files import agents_files
from cheap_labor.guard import messages
from cheap_labor.guard.decision import Assessment, Decision
from cheap_labor.guard.file_notes import file_history
from cheap_labor.mcp.tool import ToolCall
from cheap_labor.redaction.mask import Masked

_ROOM_FOR_AGENTS_FILES = 9000


def once(call: ToolCall, note: str) -> str:
    """`note`, or nothing if this chat has had it."""
    return note if note and call.chat.is_news(note) else ""


def on_file(call: ToolCall, path: str) -> str:
    """Why a file is fragile, and its partners."""
    note = once(call, file_history(call.workdir, path))
    if note:
        call.chat.is_news(("fragile", call.workdir.key(path)))
    return note


def verdict(call: ToolCall, decision: Decision) -> str:
    """The guard's action, and those of its findings that are new to this chat. A denial is always given."""
    news = findings(call, decision, 2500, suggest=3)
    if decision.action == "none" and decision.unavailable:
        return news
    heading = f"guard: {decision.action}"
    if decision.action == "none":
        heading += once(call, " (nothing recorded)")
    elif repeated := [each.path for each in decision.findings if one_line(each.path) not in news]:
        heading += one_line(f" (as said before, on {listed(repeated, 5)})")
    return f"{heading}\n{news}".rstrip()


def findings(call: ToolCall, decision: Decision, budget: int, *, suggest: int = 0) -> str:
    told = call.chat.told
    new = [unsaid for each in decision.findings if (unsaid := _unsaid_part(call, each))]
    # A suggestion's likelihood moves with every edit, so it is known by its path.
    suggestions = [each for each in decision.suggestions if ("suggestion", each.path) not in told]
    news = dataclasses.replace(decision, assessments=new, suggestions=suggestions)
    lines = []
    for action, line in messages.graded_lines(news, budget, suggest=suggest):
        if action == "deny" or call.chat.is_news(line):
            lines.append(line)
    said = "\n".join(lines)
    told.update(("suggestion", each.path) for each in suggestions if each.path in said)
    for each in new:
        if messages.message(each) in said:
            told.update([("fragile", each.path), messages.message(_without_fragility(each))])
    return said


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


def _unsaid_part(call: ToolCall, finding: Assessment) -> Assessment | None:
    if ("fragile", finding.path) not in call.chat.told:
        return finding
    rest = _without_fragility(finding)
    if finding.action == "deny":
        return rest
    message = messages.message(rest)
    if message == messages.NOTHING_RECORDED or message in call.chat.told:
        return None
    return rest


def _without_fragility(finding: Assessment) -> Assessment:
    return dataclasses.replace(finding, fragile=None, reason=None, evidence=(), verifications=())
