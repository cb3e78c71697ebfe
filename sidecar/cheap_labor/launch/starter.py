"""Starts the sidecar, apart from the client's session and environment."""

import os
import subprocess
import sys

from cheap_labor.base import state_dirs

_PASSED_ON = ("HOME", "PATH", "PYTHONPATH", "GIT_CONFIG_NOSYSTEM")


def start_sidecar() -> None:
    """Returns once a sidecar listens, whether this one or a rival that took the lock first."""
    state_dirs.make_folders()
    env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    env |= {"CHEAP_LABOR_HOME": state_dirs.state_folder(), "PYTHONUTF8": "1"}
    with open(state_dirs.log_file(), "ab") as log:
        # The shell exits at once, so the sidecar is nobody's child. On macOS a bare fork would be unsafe.
        # The sidecar closes its standard output when its sockets are bound.
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", sys.executable, "-P", "-m", "cheap_labor.daemon"],
            env=env,
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
