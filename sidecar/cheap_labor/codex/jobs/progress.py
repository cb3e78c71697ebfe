"""Codex's events in words: the steps of a job, and why a turn failed."""

import shlex
from contextlib import suppress
from pathlib import Path

from cheap_labor.app_server import Json
from cheap_labor.base import paths, phrases
from cheap_labor.codex.jobs.escalation import changed_paths
from cheap_labor.jobs.state import JobOutcome

_SOON = "Try again shortly"
_CHECK_CONNECTION = "Check the connection to its provider"
# By Codex's name for the error, or by the HTTP status that comes with it.
_NEXT_STEPS: dict[str | int | None, str] = {
    "contextWindowExceeded": "If that happens again, start a new job with a smaller task",
    "modelNotFound": "Ask the user to choose another with `cheap-labor config model NAME`",
    "serverOverloaded": f"{_SOON}, as another model may cost more",
    "rateLimitExceeded": _SOON,
    429: _SOON,
    "httpConnectionFailed": _CHECK_CONNECTION,
    "responseStreamConnectionFailed": _CHECK_CONNECTION,
    "responseStreamDisconnected": _CHECK_CONNECTION,
}
_OUT_OF_QUOTA = (
    *("usageLimitExceeded", "sessionBudgetExceeded"),
    *("apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded"),
)


def step(root: Path, method: str, params: Json) -> str | None:
    item = params.get("item") or {}
    match method, item.get("type"):
        case "item/started", "commandExecution":
            return f"Running {script_of(item['command'])}"
        case "item/completed", "commandExecution" if item.get("exitCode"):
            return f"Exit code {item['exitCode']} from {script_of(item['command'])}"
        case "item/completed", "fileChange" if item["status"] == "completed":
            names = [paths.relative(root, path) or path for path in changed_paths(item["changes"])]
            return f"Patched {phrases.listed(names)}"
        case "item/completed", "agentMessage":
            return f"Codex: {item['text']}"
        case "hook/completed", _ if params["run"]["status"] == "blocked":
            return f"The guard sent Codex back: {_said(params['run'])}"
        case "hook/completed", _ if params["run"]["status"] == "failed":
            return f"A hook failed, so it checked nothing: {_said(params['run'])}"
        case "error", _ if params["willRetry"]:
            return f"Codex is retrying: {params['error']['message']}"
    return None


def failure(turn: Json) -> JobOutcome | None:
    if turn["status"] == "completed":
        return None
    error = turn.get("error") or {"message": "The turn was interrupted"}
    said = phrases.shortened(error["message"].strip().rstrip("."), 600)
    kind, status = _kind_and_status(error.get("codexErrorInfo"))
    if kind in _OUT_OF_QUOTA:
        return JobOutcome("incomplete", f"Codex's quota ran out. {said}.")
    if kind == "unauthorized" or status == 401:
        return JobOutcome("failed", f"Codex's login was refused ({said}). Ask the user to run `codex login`.")
    if kind == "sandboxError":
        return JobOutcome(
            "failed", f"Codex's sandbox failed: {said}. Ask the user to run `cheap-labor doctor`."
        )
    cause = f"Codex's model request failed: {said}."
    if next_step := _NEXT_STEPS.get(status) or _NEXT_STEPS.get(kind):
        cause += f" {next_step}."
    return JobOutcome("failed", cause)


def _kind_and_status(info: str | Json | None) -> tuple[str | None, int | None]:
    """Codex gives a name, or an object whose one key is the name."""
    if not isinstance(info, dict):
        return info, None
    kind, details = next(iter(info.items()), (None, None))
    return kind, details.get("httpStatusCode") if isinstance(details, dict) else None


def _said(hook_run: Json) -> str:
    return " ".join(entry["text"] for entry in hook_run["entries"])


def script_of(command: str) -> str:
    """Without the `bash -c` that Codex wraps around it."""
    with suppress(ValueError):
        match shlex.split(command):
            case [_, "-c", script]:
                return script
    return command
