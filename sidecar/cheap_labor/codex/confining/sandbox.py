"""Runs one project's commands in Codex's sandbox. That needs no login and asks no model."""

import os
import shutil
import sys
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

from cheap_labor.codex.confining import toolchains
from cheap_labor.codex.confining.command_server import CommandServer, NoSandbox
from cheap_labor.codex.confining.confinement import GUARDED_BY_CODEX, Access, Confinement, Network
from cheap_labor.codex.confining.planner import Planner
from cheap_labor.codex.running.execution import Command, Execution


class Sandbox:
    """Codex reads its profiles once, so a new server takes over whenever the confinement changes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.planner = Planner(root)
        self._scratch: str | None = None
        self._server: CommandServer | None = None
        self._offline: Network = "loopback" if sys.platform == "linux" else "none"
        self._lock = threading.Lock()

    def prepare(self) -> Confinement:
        """The confinement that applies now. Raises `NoSandbox` unless a command can really start in it."""
        with self._lock:
            if self._scratch is None or not os.path.isdir(self._scratch):
                self._scratch = _make_scratch()
            confinement = self.planner.plan(self._scratch, self._offline)
            try:
                self._serving(confinement)
            except NoSandbox:
                if confinement.network != "loopback":
                    raise
                confinement = replace(confinement, network="none")
                self._serving(confinement)
                self._offline = "none"
            return confinement

    def start(self, command: Command, access: Access, confinement: Confinement) -> Execution:
        programs = toolchains.project_programs(self.root, command.cwd)
        with self._lock:
            return self._serving(confinement).start(command, access, programs)

    def finds(self, program: str, confinement: Confinement) -> bool:
        """Whether a command in the project's top folder could be started by this bare name."""
        with self._lock:
            path = self._serving(confinement).path(toolchains.project_programs(self.root, self.root))
        return shutil.which(program, path=path) is not None

    def close(self) -> None:
        with self._lock:
            if self._server:
                self._server.close()
            if self._scratch:
                shutil.rmtree(self._scratch, ignore_errors=True)
            self.planner.close()

    def _serving(self, confinement: Confinement) -> CommandServer:
        if self._server is None or not self._server.claim(confinement):
            if self._server:
                self._server.retire()
            self._server = CommandServer(confinement)
        return self._server


def _make_scratch() -> str:
    """Under /tmp whatever TMPDIR says, as that also gives the sandbox a /tmp of its own."""
    scratch = Path(tempfile.mkdtemp(prefix="cheap-labor-", dir="/tmp")).resolve()
    # Otherwise Codex makes and removes these around each command, which is slow.
    for name in GUARDED_BY_CODEX:
        (scratch / name).mkdir()
        (scratch / name / "unused").touch()
    return str(scratch)
