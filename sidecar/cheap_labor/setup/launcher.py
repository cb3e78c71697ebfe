"""How a committed Codex configuration finds cheap-labor on whichever machine it is."""

import shlex
import sys
from pathlib import Path

from cheap_labor.base import files, state_dirs, storage

# After the PATH come the launcher that `install` leaves and the extension's private environment.
_SEARCH = "d=${CHEAP_LABOR_HOME:-$HOME/.local/state/cheap-labor}; PATH=$PATH:$d/bin:$d/venv/bin"
_ENTRY = "from cheap_labor.launch.entry import main; main()"


def command(verb: str) -> list[str]:
    """The command that Codex is given to run `verb`.

    It names no path of this machine. With the program gone it exits with 127, which Codex lets pass.
    """
    return ["sh", "-c", f"{_SEARCH}; exec cheap-labor {verb}"]


def path() -> Path:
    return storage.state_path("bin", "cheap-labor")


def write() -> None:
    """Makes this installation findable even if Codex's PATH lacks it."""
    state_dirs.make_folders()
    script = f'#!/bin/sh\nexec {shlex.join([sys.executable, "-P", "-c", _ENTRY])} "$@"\n'
    files.write_atomically(path(), script.encode(errors="surrogateescape"), 0o700)
