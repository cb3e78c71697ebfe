"""The hook door: turns a Codex event into a question for the guard, and the decision into Codex's form."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from cheap_labor.base import files
from cheap_labor.base.errors import UserError, explain
from cheap_labor.guard import codex_patch, judge, messages
from cheap_labor.guard.codex_patch import Operation
from cheap_labor.guard.decision import Decision
from cheap_labor.guard.patch_edits import edits_by_project
from cheap_labor.guard.turns import AgentSession
from cheap_labor.project.project import Project
from cheap_labor.redaction.mask import redact
from cheap_labor.state import Client, SidecarState

Output = dict[str, Any]

_PRE_TOOL_USE = "PreToolUse"
_MOST_BRIEFED = 8
_LARGEST_READ = 4 << 20


def answer(sidecar: SidecarState, client: Client, raw: bytes) -> Output:
    """Never raises: a fault of ours lets the edit go on, and says so."""
    name = _PRE_TOOL_USE
    try:
        event = _Event(sidecar, client, raw)
        name = event.name
        if name == _PRE_TOOL_USE:
            return event.before_tool()
        if name == "UserPromptSubmit":
            event.session(event.project, new_turn=True).turn.note_everything(event.project)
        return event.at_stop() if name == "Stop" else {}
    except Exception as error:
        return unavailable(name, explain(error))


def unavailable(event_name: str, cause: str) -> Output:
    message = redact(messages.unavailable(cause))
    return {"systemMessage": message, **(_context(message) if event_name == _PRE_TOOL_USE else {})}


class _Event:
    def __init__(self, sidecar: SidecarState, client: Client, raw: bytes) -> None:
        try:
            self._fields: dict[str, Any] = {**json.loads(raw)}
        except (ValueError, TypeError, RecursionError) as error:
            raise UserError("the hook's input is not a JSON object, so nothing was checked.") from error
        self._sidecar = sidecar
        self._env = client.env
        self._cwd = Path(os.path.realpath(client.cwd / str(self._fields.get("cwd") or "")))
        self._ids = str(self._fields.get("session_id", "")), str(self._fields.get("turn_id", ""))
        self.name = str(self._fields.get("hook_event_name", _PRE_TOOL_USE))
        self.project = sidecar.projects.open(self._cwd, client.env)

    def session(self, project: Project, *, new_turn: bool = False) -> AgentSession:
        return self._sidecar.agents.enter(*self._ids, project, new_turn=new_turn)

    def before_tool(self) -> Output:
        denials, remarks, is_unavailable = [], [], False
        for project, edits in edits_by_project(
            self._sidecar.projects, self.project, self._cwd, self._operations()
        ):
            session = self.session(project)
            decision = judge.judge_edits(project, edits)
            is_unavailable |= bool(decision.unavailable)
            if decision.action == "deny":
                denials += [messages.text(decision), messages.way_out(decision)]
            else:
                session.turn.note_files(project, (edit.key for edit in edits))
                remarks += [_remark(project, decision), *_mined_partners(session, decision)]
        if denials:
            verdict = {"permissionDecision": "deny", "permissionDecisionReason": redact("\n".join(denials))}
            return {"hookSpecificOutput": {"hookEventName": _PRE_TOOL_USE, **verdict}}
        text = redact("\n".join(filter(None, remarks)))
        return {**_context(text), **({"systemMessage": text} if is_unavailable else {})} if text else {}

    def at_stop(self) -> Output:
        sessions = self._sidecar.agents.in_turn(*self._ids)
        decisions = []
        for session in sessions:
            change = session.project.change()
            if keys := session.turn.changed(session.project, change):
                decisions.append(judge.judge_finally(session.project, change, keys))
        if not sessions:
            # The turn's start wasn't seen, so the user's own edits can't be told from the agent's.
            decisions.append(judge.judge_finally(self.project, self.project.change()))
        alarming = [
            each for each in decisions if each.unavailable or any(f.all_missing for f in each.findings)
        ]
        text = redact("\n".join(map(messages.text, alarming)))
        denied = next((each for each in alarming if each.action == "deny"), None)
        if denied and sessions and not self._fields.get("stop_hook_active"):
            return {"decision": "block", "reason": f"{text}\n{messages.way_out(denied)}"}
        return {"systemMessage": text} if text else {}

    def _operations(self) -> list[Operation]:
        tool, given = self._fields.get("tool_name"), self._fields.get("tool_input")
        given = given if isinstance(given, dict) else {"command": given}
        if isinstance(path := given.get("file_path"), str):
            return [] if tool == "Read" else [self._file_edit(path, given)]
        command = given.get("command") or given.get("patch") or given.get("input")
        command = "\n".join(map(str, command)) if isinstance(command, list) else command
        if not isinstance(command, str):
            raise UserError("the event names no patch, command or file, so nothing was checked.")
        if tool != "Bash":
            return codex_patch.parse(command)
        self.session(self.project).turn.note_everything(self.project)
        return codex_patch.in_shell_command(command)

    def _file_edit(self, path: str, given: dict[str, Any]) -> Operation:
        """Knowing the result lets the guard tell a file that is being restored."""
        content, old, new = (given.get(name) for name in ("content", "old_string", "new_string"))
        if old and isinstance(old, str) and isinstance(new, str):
            with suppress(UserError, OSError):
                before = files.read_regular(self._cwd / path, _LARGEST_READ).decode(errors="surrogateescape")
                content = before.replace(old, new) if old in before else None
        return codex_patch.rewriting(path, content) if isinstance(content, str) else Operation("update", path)


def _context(text: str) -> Output:
    return {"hookSpecificOutput": {"hookEventName": _PRE_TOOL_USE, "additionalContext": text}}


def _remark(project: Project, decision: Decision) -> str:
    """How far history has been read isn't worth a model's tokens on its own."""
    text = messages.text(decision)
    return "" if project.history and text == project.history.status.note else text


def _mined_partners(session: AgentSession, decision: Decision) -> list[str]:
    """Context while the work is still going, once for each file."""
    advisor = session.project.evidence().advisor
    edited = {assessment.path for assessment in decision.assessments}
    lines: list[str] = []
    for path in sorted(edited - session.briefed) if advisor else ():
        assert advisor
        if len(lines) == _MOST_BRIEFED:
            break
        session.briefed.add(path)
        if others := [partner for partner in advisor.partners(path) if partner.path not in edited]:
            lines.append(messages.partner_line(path, others))
    return lines
