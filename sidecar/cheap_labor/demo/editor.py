"""Opens the demo project in VS Code, in a profile of its own, so that the user's is left alone."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.base.errors import UserError
from cheap_labor.demo.stage import COMMAND, Stage
from cheap_labor.setup import extension

_SETTINGS = {
    # The extension stays off in an untrusted folder, and this one is ours.
    "security.workspace.trust.enabled": False,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
}


def require_editor() -> None:
    extension.vsix()
    program = Path(extension.editor_cli()).resolve()
    if "remote-cli" in program.parts or ("WSL_DISTRO_NAME" in os.environ and program.is_relative_to("/mnt")):
        raise UserError(
            "This `code` drives a window on another system, and can't make a scratch profile. Leave out "
            "--editor, or use your own profile with `cheap-labor install --with-extension`."
        )


def open_editor(stage: Stage) -> None:
    """Returns once the editor's command does. The extension then starts a sidecar for the scratch state."""
    # The editor may take its variables from a login shell, so the launcher names the state itself.
    launcher, profile = stage.scratch / "cheap-labor", stage.scratch / "editor"
    places = [f"CHEAP_LABOR_HOME={stage.scratch / 'state'}", f"CODEX_HOME={stage.codex_home}"]
    script = f'#!/bin/sh\nexec {shlex.join(["env", *places, *COMMAND])} "$@"\n'
    files.write_atomically(launcher, os.fsencode(script), 0o700)
    settings = _SETTINGS | {"cheapLabor.path": str(launcher)}
    for scope in ("User", "Machine"):  # a server such as code-server reads a program's path from the second
        files.write_atomically(profile / scope / "settings.json", json.dumps(settings).encode())

    command = [
        extension.editor_cli(),
        f"--user-data-dir={profile}",
        f"--extensions-dir={profile / 'extensions'}",
    ]
    env = {name: value for name, value in os.environ.items() if not name.startswith("WORKSPACE_JSON_")}
    for words in (["--install-extension", str(extension.vsix())], [str(stage.root)]):
        if code := subprocess.run([*command, *words], env=env, stdin=subprocess.DEVNULL).returncode:
            raise UserError(f"{command[0]} ended with exit code {code}. Its own message is above.")
