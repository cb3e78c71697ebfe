"""One job's talk with Codex, on an app-server of its own, so that closing it ends all of its commands."""

import math
import queue
import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass

from cheap_labor.base import paths, places, settings, wording
from cheap_labor.codex import models, quota, thread, usage
from cheap_labor.codex.app_server import EXITED, AppServer, CodexError, Json
from cheap_labor.codex.confinement import Confinement, profile_name
from cheap_labor.codex.escalation import Escalations, changed_paths
from cheap_labor.codex.usage import Tokens
from cheap_labor.jobs.job import Job, Outcome

_WORK_ITEMS = ("commandExecution", "fileChange")
_CANCELLED = "job/cancelled"
# Codex announces work a moment after it starts, and file times are coarse.
_SLACK_SECONDS = 1.0
_TICK_SECONDS = 1.0
_NEXT_STEPS = {
    "contextWindowExceeded": "If that happens again, start a new job with a smaller task",
    "modelNotFound": "Ask the user to choose another with `cheap-labor config model NAME`",
    "serverOverloaded": "Try again shortly, as another model may cost more",
}


@dataclass(frozen=True)
class Turn:
    """`cut_short` says why the job can't go on."""

    message: str
    cut_short: Outcome | None = None


class Conversation:
    def __init__(self, job: Job, confinement: Confinement, hook_command: str | None) -> None:
        """With a `hook_command` Codex may write, and the guard watches."""
        self.escalations = Escalations(job, confinement)
        self.notes: list[str] = []
        self._job = job
        self._writes = hook_command is not None
        self._events: queue.Queue[tuple[str, Json]] = queue.Queue()
        self._patches: dict[str, Json] = {}
        self._spans: dict[str, tuple[float, float]] = {}
        self._thread = ""
        self._turn: str | None = None
        self._message = ""
        self._limits = settings.current()
        self.seconds_left = self._limits.job_minutes * 60
        self._clock = time.monotonic()
        self._earlier = self._tokens = Tokens(**job.record.data.get("tokens", {}))
        self._server = AppServer(
            job.folder,
            config=thread.server_config(confinement, hook_command),
            env={"CHEAP_LABOR_HOME": places.state_folder(), "PATH": confinement.outer_path},
            on_notification=self._notice,
            on_request=self._answer,
        )

    def close(self) -> None:
        """Returns once all of Codex's commands have ended."""
        self._server.close()

    def open(self, model: str | None) -> None:
        quota.require_available(self._server)
        self._choice = models.choose(self._server, model)
        self.notes += filter(None, [self._choice.note])
        earlier = self._job.record.data.get("thread")
        self._thread = thread.open_thread(
            self._server, self._job.folder, self._choice, earlier, writes=self._writes
        )

    def take_turn(self, prompt: str, after_work: Callable[[], None] = lambda: None) -> Turn:
        self._message = ""
        if stop := self._reason_to_stop():
            return Turn("", stop)
        params = {
            "threadId": self._thread,
            "input": [{"type": "text", "text": prompt}],
            "model": self._choice.model,
            "effort": self._choice.effort,
            "permissions": profile_name("write" if self._writes else "read"),
        }
        self._turn = self._server.request("turn/start", params)["turn"]["id"]
        # Only now has Codex stored something to resume.
        self._job.store(thread=self._thread, model=self._choice.model)
        try:
            with self._job.on_cancel(lambda: self._events.put((_CANCELLED, {}))):
                cut_short = self._follow(after_work)
        finally:
            self._turn = None
        with suppress(CodexError):
            self._server.request("thread/backgroundTerminals/clean", {"threadId": self._thread}, timeout=5)
        return Turn(self._message, cut_short)

    def steer(self, prompt: str) -> bool:
        """False if no turn is running."""
        params = {"threadId": self._thread, "input": [{"type": "text", "text": prompt}]}
        with suppress(CodexError):
            if turn := self._turn:
                self._server.request("turn/steer", params | {"expectedTurnId": turn}, timeout=10)
                return True
        return False

    def was_working(self, moment: float) -> bool:
        """Whether a command or a patch was under way, and none that the human was asked about."""
        items = {item for item, (start, end) in list(self._spans.items()) if start <= moment <= end}
        return bool(items) and items.isdisjoint(self.escalations.asked_about)

    def _notice(self, method: str, params: Json) -> None:
        if method in ("item/started", "item/completed") and params["item"]["type"] in _WORK_ITEMS:
            name, now = params["item"]["id"], time.time()
            start, _ = self._spans.get(name, (now - _SLACK_SECONDS, 0))
            self._spans[name] = start, math.inf if method == "item/started" else now
            if params["item"]["type"] == "fileChange":
                self._patches[name] = params["item"]
        if not method.lower().endswith("delta"):
            self._events.put((method, params))

    def _answer(self, method: str, params: Json) -> Json | None:
        return self.escalations.answer(method, params, self._patches.get(params.get("itemId", "")))

    def _follow(self, after_work: Callable[[], None]) -> Outcome | None:
        while not (stop := self._reason_to_stop()):
            try:
                method, params = self._events.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                method, params = "", {}
            if method == EXITED:
                return Outcome("failed", params["message"])
            if method == "turn/completed":
                return _failure(params["turn"])
            self._take_in(method, params)
            if method == "item/completed" and params["item"]["type"] in _WORK_ITEMS:
                after_work()
        self._interrupt()
        return stop

    def _interrupt(self) -> None:
        """Codex reports the last request's tokens only as the turn ends."""
        with suppress(CodexError, queue.Empty):
            turn = {"threadId": self._thread, "turnId": self._turn}
            self._server.request("turn/interrupt", turn, timeout=3)
            while (event := self._events.get(timeout=2))[0] != "turn/completed":
                self._take_in(*event)

    def _reason_to_stop(self) -> Outcome | None:
        then, self._clock = self._clock, time.monotonic()
        if not self._job.approvals:
            self.seconds_left -= self._clock - then
        if self._job.cancelled.is_set():
            return Outcome("cancelled", "The job was cancelled, and Codex's commands were ended.")
        if self.seconds_left <= 0:
            minutes = self._limits.job_minutes
            return Outcome("incomplete", f"Codex didn't finish in {minutes:g} minutes (`job_minutes`).")
        if (self._tokens - self._earlier).total >= self._limits.token_budget:
            budget = self._limits.token_budget
            return Outcome("incomplete", f"Codex used up the budget of {budget:,} tokens (`token_budget`).")
        return None

    def _take_in(self, method: str, params: Json) -> None:
        if method == "thread/tokenUsage/updated":
            total = Tokens.reported(params["tokenUsage"]["total"])
            if total.total > self._tokens.total:
                usage.record(total - self._tokens)
                self._tokens = total
                self._job.store(tokens=asdict(total))
        elif method == "account/rateLimits/updated":
            quota.note(params["rateLimits"])
        elif method == "item/completed" and params["item"]["type"] == "agentMessage":
            self._message = params["item"]["text"]
            self._job.step(f"Codex: {self._message}")
        elif step := self._step(method, params):
            self._job.step(step)

    def _step(self, method: str, params: Json) -> str | None:
        item = params.get("item") or {}
        match method, item.get("type"):
            case "item/started", "commandExecution":
                return f"Running {_script(item['command'])}"
            case "item/completed", "commandExecution" if item.get("exitCode"):
                return f"Exit code {item['exitCode']} from {_script(item['command'])}"
            case "item/completed", "fileChange" if item["status"] == "completed":
                names = [
                    paths.relative(self._job.folder, path) or path for path in changed_paths(item["changes"])
                ]
                return f"Patched {wording.listed(names)}"
            case "hook/completed", _ if params["run"]["status"] in ("blocked", "failed"):
                said = " ".join(entry["text"] for entry in params["run"]["entries"])
                if params["run"]["status"] == "blocked":
                    return f"The guard sent Codex back: {said}"
                return f"A hook failed, so it checked nothing: {said}"
            case "error", _ if params.get("willRetry"):
                return f"Codex is retrying: {params['error']['message']}"
        return None


def _script(command: str) -> str:
    """Without the `bash -c` that Codex wraps around it."""
    with suppress(ValueError):
        match shlex.split(command):
            case [_, "-c", script]:
                return script
    return command


def _failure(turn: Json) -> Outcome | None:
    if turn["status"] == "completed":
        return None
    error = turn.get("error") or {"message": "The turn was interrupted"}
    said = wording.shortened(error["message"].strip().rstrip("."), 600)
    kind = str(error.get("codexErrorInfo"))
    if kind == "usageLimitExceeded" or kind.endswith("SpendLimitExceeded"):
        return Outcome("incomplete", f"Codex's quota ran out. {said}.")
    if "401" in kind or kind == "unauthorized":
        return Outcome("failed", f"Codex's login was refused ({said}). Ask the user to run `codex login`.")
    sentences = [f"Codex's model request failed: {said}", _NEXT_STEPS.get(kind)]
    if "429" in kind or kind == "rateLimitExceeded":
        sentences.append("Try again shortly")
    elif "Connection" in kind or "Disconnected" in kind:
        sentences.append("Check the connection to its provider")
    return Outcome("failed", ". ".join(filter(None, sentences)) + ".")
