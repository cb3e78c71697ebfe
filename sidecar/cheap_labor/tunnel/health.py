"""The tunnel as three facts, one for each hop: it runs, OpenAI answers it, ChatGPT calls."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass

from cheap_labor.base import socket_http
from cheap_labor.base.check_result import CheckResult
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count
from cheap_labor.launch import control
from cheap_labor.launch.control_calls import Calls
from cheap_labor.tunnel import profile, program, service

RUNNING, POLLING, CALLED = "tunnel running", "tunnel polling", "last call from ChatGPT"

# A poll is held open for 30 s, and counts only when it ends.
_STALE_SECONDS = 90
_SETTLING_SECONDS = 2
_STARTING_SECONDS = 40
_SEE_LOG = "See `cheap-labor tunnel logs`."
_FIXES = {
    401: f"The key was rejected. Make a new one at {profile.KEYS_PAGE}, then run `cheap-labor tunnel setup`.",
    403: "Give the key the Tunnels permissions Read and Use, in the organization that owns the tunnel.",
    404: f"No such tunnel. Copy its id from {profile.TUNNELS_PAGE} into `cheap-labor tunnel setup`.",
}


@dataclass(frozen=True)
class _Polls:
    last_success: float
    errors: float


def findings() -> list[CheckResult]:
    state, polls = service.state(), _polls()
    if state is None:
        return [_not_started(), CheckResult(POLLING, "off", "No."), _called()]
    if not state.running or (state.exits and polls is None):
        detail = (
            f"tunnel-client has exited {count(state.exits, 'time')}, and is retried. It said: {state.said}"
        )
        fix = f"{_SEE_LOG} {program.find()} must be OpenAI's; PyPI's package of that name is unrelated."
        return [CheckResult(RUNNING, "fail", detail, fix), CheckResult(POLLING, "off", "No."), _called()]
    restarts = f", restarted {count(state.exits, 'time')}" if state.exits else ""
    return [CheckResult(RUNNING, "ok", f"Yes: {profile.stored_id()}{restarts}."), _polling(polls), _called()]


def await_verdict() -> None:
    """Waits until a new client has exited, or is listening and has had time for its key to be refused."""
    deadline = time.monotonic() + _STARTING_SECONDS
    while time.monotonic() < deadline and (state := service.state()):
        if polls := _polls():
            if polls.last_success or polls.errors:
                return
            deadline = min(deadline, time.monotonic() + _SETTLING_SECONDS)
        elif state.exits:
            return
        time.sleep(0.02)


def _not_started() -> CheckResult:
    if not profile.is_ours():
        return CheckResult(RUNNING, "off", "No: it is not set up, so ChatGPT can't connect.", profile.SET_UP)
    try:
        profile.require_usable()
        fix = "Run `cheap-labor tunnel start`." if program.find() else program.MISSING
    except UserError as error:
        fix = str(error)
    return CheckResult(RUNNING, "fail", "No: it is not running, so ChatGPT can't connect.", fix)


def _polling(polls: _Polls | None) -> CheckResult:
    if polls is None:
        return CheckResult(
            POLLING, "warn", "Unknown: tunnel-client's health socket doesn't answer.", _SEE_LOG
        )
    if time.time() - polls.last_success < _STALE_SECONDS:
        return CheckResult(POLLING, "ok", f"Yes: OpenAI answered {_ago(polls.last_success)}.")
    if not polls.errors and not polls.last_success:
        detail = "Not yet: the first poll takes up to 30 s, and none has failed."
        return CheckResult(POLLING, "warn", detail, "Look again with `cheap-labor tunnel status`.")
    status, cause = _last_poll_failure()
    since = f"last answered {_ago(polls.last_success)}" if polls.last_success else "has accepted no poll"
    fix = _FIXES.get(status, f"Check that this machine reaches api.openai.com. {_SEE_LOG}")
    return CheckResult(POLLING, "fail", f"No: OpenAI {since}. {cause}".strip(), fix)


def _called() -> CheckResult:
    live = control.call_if_running(Calls.status)
    if live and live["lastBridgeCall"]:
        return CheckResult(CALLED, "ok", f"{_ago(live['lastBridgeCall'])}.")
    fix = f"Add the app at {profile.APPS_PAGE}, then mention @cheap-labor in a new chat."
    return CheckResult(CALLED, "off", "None since the sidecar started.", fix if profile.is_ours() else "")


def _polls() -> _Polls | None:
    """How the client's polling goes, from its metrics: `/readyz` doesn't say."""
    try:
        metrics = socket_http.fetch(profile.health_socket(), "/metrics")
    except OSError:
        return None

    def total(name: str) -> float:
        return sum(map(float, re.findall(rf"(?m)^{name}(?:{{.*}})? (\d[\d.e+]*)$", metrics)))

    return _Polls(
        total("commands_poll_last_successful_timestamp_seconds"), total("commands_poll_errors(?:_total)?")
    )


def _last_poll_failure() -> tuple[int, str]:
    for line in reversed(service.log_tail(200)):
        with suppress(ValueError, KeyError):
            record = json.loads(line[line.index("{") :])
            if record["msg"].startswith(("poll failed", "poll timed out")):
                return record.get("status_code", 0), str(record["error"])[:300]
    return 0, ""


def _ago(moment: float) -> str:
    seconds = max(0, int(time.time() - moment))
    if seconds < 120:
        return f"{seconds} s ago"
    return f"{seconds // 60} min ago" if seconds < 7200 else f"{seconds // 3600} h ago"
