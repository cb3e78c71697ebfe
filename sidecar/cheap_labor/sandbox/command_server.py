"""The app-server that runs commands under one policy."""

import base64
import itertools
import os
import threading
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from cheap_labor.app_server import AppServer, CodexError, Json, replaceable
from cheap_labor.base import environment
from cheap_labor.base.errors import UserError
from cheap_labor.process.execution import Command, Execution
from cheap_labor.sandbox import bubblewrap, variables
from cheap_labor.sandbox.policy import Access, Policy, profile_name

IDLE_SECONDS = 300.0
_STOP_SECONDS = 10
_NETWORK_IDENTITY = "/proc/self/ns/net"
# The project's programs join the PATH only inside the sandbox. See `Policy.outer_path`.
_WITH_PATH = ("/bin/sh", "-c", 'PATH=$1; shift; exec "$@"', "cheap-labor")


class NoSandbox(UserError):
    """Codex is missing, or its sandbox doesn't start on this machine."""


class NoMounts(NoSandbox):
    """Codex's sandbox starts, but not through our script for bubblewrap."""


class NoOwnNetwork(NoSandbox):
    """Codex's sandbox starts, but on the machine's network."""


class CommandServer:
    """It goes away by itself when idle, or once it is retired and its commands have ended."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._running: dict[str, Execution] = {}
        self._numbers = itertools.count()
        self._activity = threading.Condition()
        self._retired = False
        codex = environment.find_program("codex")
        if codex and replace(policy, exposed=()).can_change(codex):
            raise NoSandbox(replaceable(codex))
        self._writable_programs = policy.writable_programs
        try:
            self._codex = AppServer(
                Path("/"),
                config=policy.config(),
                env={"PATH": policy.outer_path},
                launcher=policy.launcher,
                on_notification=self._notice,
            )
        except CodexError as error:
            raise NoSandbox(str(error)) from error
        threading.Thread(target=self._close_when_idle, daemon=True).start()
        try:
            self._path = self._probe()
        except BaseException:
            self.close()
            raise

    @property
    def pid(self) -> int:
        return self._codex.pid

    @property
    def is_alive(self) -> bool:
        return self._codex.alive and not self._retired

    def claim(self, policy: Policy) -> bool:
        """Whether this server can run a command under `policy`. If so, it isn't idle."""
        with self._activity:
            self._activity.notify()
            return self.is_alive and policy == self._policy

    def retire(self) -> None:
        with self._activity:
            self._retired = True
            self._activity.notify()

    def close(self) -> None:
        self.retire()
        self._codex.close()

    def path(self, programs: list[str]) -> str:
        return os.pathsep.join([*programs, *self._writable_programs, self._path])

    def start(self, command: Command, access: Access, programs: list[str]) -> Execution:
        path = self.path(programs)
        added = variables.for_reading(self._policy.scratch) if access == "read" else {}
        name = str(next(self._numbers))
        execution = self._running[name] = Execution(command, lambda: self._terminate(name))
        params = {
            "command": command.words if path == self._path else [*_WITH_PATH, path, *command.words],
            "cwd": str(command.cwd),
            "env": {"PATH": self._path, **added},
            "permissionProfile": profile_name(access),
            "processId": name,
            **dict.fromkeys(("streamStdoutStderr", "disableOutputCap", "disableTimeout"), True),
        }
        self._codex.begin("command/exec", params).add_done_callback(lambda answer: self._ended(name, answer))
        return execution

    def _probe(self) -> str:
        """Proves that the sandbox starts. Returns its PATH, to which Codex adds tools such as `rg`."""
        script = f'readlink {_NETWORK_IDENTITY} || echo; echo "${bubblewrap.MARK}"; printf %s "$PATH"'
        trial = {"command": ["sh", "-c", script], "cwd": "/", "permissionProfile": profile_name("read")}
        try:
            answer = self._codex.request("command/exec", trial, timeout=15)
        except CodexError as error:
            raise NoSandbox(f"Codex's sandbox didn't start. {error}") from error
        if answer["exitCode"]:
            said = " ".join(answer["stderr"].split())[-300:]
            raise NoSandbox(
                f"Codex's sandbox can't start ({said}). On Linux it needs bubblewrap and user namespaces."
            )
        network, has_mounts, path = str(answer["stdout"]).split("\n", 2)
        # A Codex without the proxy feature would take the profile as leave to use the real network.
        is_apart = self._policy.network in ("project", "loopback")
        if is_apart and network in ("", os.readlink(_NETWORK_IDENTITY)):
            raise NoOwnNetwork("Codex gave its sandbox no network of its own.")
        if self._policy.wrapper and not has_mounts:
            raise NoMounts("Codex didn't start bubblewrap through our script.")
        # Codex searches this one outside the sandbox, so what our script has added must go.
        return os.pathsep.join(each for each in path.split(os.pathsep) if not self._policy.can_change(each))

    def _notice(self, method: str, params: Json) -> None:
        if method == "command/exec/outputDelta" and (execution := self._running.get(params["processId"])):
            execution.take(base64.b64decode(params["deltaBase64"]), params["stream"])

    def _terminate(self, name: str) -> None:
        self._codex.begin("command/exec/terminate", {"processId": name})
        threading.Thread(target=self._insist, args=[self._running.get(name)], daemon=True).start()

    def _insist(self, execution: Execution | None) -> None:
        if execution and not execution.ends_within(_STOP_SECONDS):
            self.close()

    def _ended(self, name: str, answer: Future[Json]) -> None:
        with self._activity:
            execution = self._running.pop(name)
            self._activity.notify()
        if error := answer.exception():
            execution.exit_code.set_exception(error)
        else:
            execution.exit_code.set_result(answer.result()["exitCode"])

    def _close_when_idle(self) -> None:
        with self._activity:
            while self._running or not self._retired:
                if not self._activity.wait(IDLE_SECONDS) and not self._running:
                    self._retired = True
        self._codex.close()
