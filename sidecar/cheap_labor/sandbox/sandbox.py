"""Runs one project's commands in Codex's sandbox. That needs no login and asks no model."""

import os
import shutil
import sys
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

from cheap_labor.process.execution import Command, Execution
from cheap_labor.sandbox import toolchains
from cheap_labor.sandbox.command_server import CommandServer, NoSandbox
from cheap_labor.sandbox.policy import GUARDED_BY_CODEX, Access, Network, Policy
from cheap_labor.sandbox.policy_builder import PolicyBuilder


class Sandbox:
    """Codex reads its profiles once, so a new server takes over whenever the policy changes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.policy_builder = PolicyBuilder(root)
        self._scratch: str | None = None
        self._server: CommandServer | None = None
        self._offline: Network = "loopback" if sys.platform == "linux" else "none"
        self._lock = threading.Lock()

    def prepare(self) -> Policy:
        """The policy that applies now. Raises `NoSandbox` unless a command can really start in it."""
        with self._lock:
            if self._scratch is None or not os.path.isdir(self._scratch):
                self._scratch = _make_scratch()
            policy = self.policy_builder.plan(self._scratch, self._offline)
            try:
                self._serving(policy)
            except NoSandbox:
                if policy.network != "loopback":
                    raise
                policy = replace(policy, network="none")
                self._serving(policy)
                self._offline = "none"
            return policy

    def start(self, command: Command, access: Access, policy: Policy) -> Execution:
        programs = toolchains.project_programs(self.root, command.cwd)
        with self._lock:
            return self._serving(policy).start(command, access, programs)

    def finds(self, program: str, policy: Policy) -> bool:
        """Whether a command in the project's top folder could be started by this bare name."""
        with self._lock:
            path = self._serving(policy).path(toolchains.project_programs(self.root, self.root))
        return shutil.which(program, path=path) is not None

    def close(self) -> None:
        with self._lock:
            if self._server:
                self._server.close()
            if self._scratch:
                shutil.rmtree(self._scratch, ignore_errors=True)
            self.policy_builder.close()

    def _serving(self, policy: Policy) -> CommandServer:
        if self._server is None or not self._server.claim(policy):
            if self._server:
                self._server.retire()
            self._server = CommandServer(policy)
        return self._server


def _make_scratch() -> str:
    """Under /tmp whatever TMPDIR says, as that also gives the sandbox a /tmp of its own."""
    scratch = Path(tempfile.mkdtemp(prefix="cheap-labor-", dir="/tmp")).resolve()
    # Otherwise Codex makes and removes these around each command, which is slow.
    for name in GUARDED_BY_CODEX:
        (scratch / name).mkdir()
        (scratch / name / "unused").touch()
    return str(scratch)
