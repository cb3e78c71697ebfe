"""A child process whose whole tree ends with it, and with us, even if we are killed."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from cheap_labor.process.reaper import reaper_command


class ChildProcess:
    def __init__(
        self, command: list[str], cwd: Path, env: Mapping[str, str], *, stdin: int, stderr: int
    ) -> None:
        watched, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb")
        try:
            self.process = subprocess.Popen(
                reaper_command(watched, command),
                cwd=cwd,
                env=env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                pass_fds=[watched],
                start_new_session=True,
            )
        finally:
            os.close(watched)

    def interrupt(self) -> None:
        """Has the reaper end the whole tree, without waiting for that."""
        self._lifeline.close()

    def end(self) -> int:
        """Ends whatever is still running, and returns the program's exit code."""
        self.interrupt()
        return self.process.wait()
