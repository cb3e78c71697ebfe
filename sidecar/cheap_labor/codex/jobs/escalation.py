"""Codex's requests to leave its sandbox. The human answers them, and silence is a no."""

import os
from collections.abc import Iterable

from cheap_labor.app_server import Json
from cheap_labor.base import paths, phrases, sensitive
from cheap_labor.base.errors import UserError
from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.jobs.job import Job
from cheap_labor.sandbox.policy import Policy

ACCEPT: Json = {"decision": "accept"}
_UNSANDBOXED = "If you approve, it runs unsandboxed, and can read and change your own files."
_STILL_OFFLINE = " It still gets no network, which takes `cheap-labor grant --network`."


class Escalations:
    def __init__(self, job: Job, policy: Policy) -> None:
        self.refused: list[str] = []
        self._job = job
        self._policy = policy

    def answer(self, method: str, params: Json, item: Json | None) -> Json | None:
        if method not in ("item/commandExecution/requestApproval", "item/fileChange/requestApproval"):
            return None
        try:
            is_command = "commandExecution" in method
            request = self._to_run(params) if is_command else self._to_patch(item or {})
            self._job.require(request)
        except UserError as refusal:
            self.refused.append(str(refusal))
            self._job.step(str(refusal))
            return {"decision": "decline"}
        return ACCEPT

    def _to_run(self, params: Json) -> ApprovalRequest:
        if network := params.get("networkApprovalContext"):
            raise UserError(
                f"Codex's command was kept from reaching {network['host']}. "
                "To install something, use run_command with network=true. If the job itself needs that host, "
                "ask the user to run `cheap-labor grant --network HOST` in the project."
            )
        command = params.get("command")
        if not command:
            raise UserError("Codex asked for more access without naming a command. That was declined.")
        warning = _UNSANDBOXED
        if self._policy.network == "loopback":
            warning += _STILL_OFFLINE
        reason = f"\nCodex's reason: {phrases.one_line(params['reason'])}" if params.get("reason") else ""
        action = "type into a command that runs" if params.get("kind") == "writeStdin" else "run"
        return ApprovalRequest(
            self._job.folder,
            f"Let Codex {action} outside its sandbox: {phrases.shortened(command, 120)}",
            f"{warning}\n\nIn {params.get('cwd') or self._job.folder}:\n{command}\n{reason}",
        )

    def _to_patch(self, item: Json) -> ApprovalRequest:
        changes = item.get("changes") or []
        names = [self._writable(path) for path in changed_paths(changes)]
        if not names:
            raise UserError(
                "Codex asked to write outside its sandbox without naming a file. That was declined."
            )
        shown = "\n".join(
            f"{change['kind']['type']} {change['path']}\n{change['diff']}" for change in changes
        )
        return ApprovalRequest(
            self._job.folder,
            f"Let Codex change {phrases.listed(names, 3)}",
            f"The sandbox keeps some of these files read-only. {_UNSANDBOXED}\n\n{shown}",
            fingerprint=lambda: [os.path.realpath(path) for path in changed_paths(changes)],
        )

    def _writable(self, path: str) -> str:
        try:
            name = paths.contained(self._job.folder, path)
        except UserError:
            raise UserError(
                f"Refused without asking: Codex's patch to {path}, which no model may write."
            ) from None
        if sensitive.protected_name(name):
            raise UserError(f"Refused without asking: Codex's patch to {name}, which no model may write.")
        if str(self._job.folder / name) in (*self._policy.guarded, *self._policy.hidden):
            # A file with a rule of its own stays read-only to Codex's patches even after a yes.
            raise UserError(f"Codex can't patch {name}. Change it with edit_file.")
        return name


def changed_paths(changes: Iterable[Json]) -> list[str]:
    return [path for change in changes for path in (change["path"], change["kind"].get("move_path")) if path]
