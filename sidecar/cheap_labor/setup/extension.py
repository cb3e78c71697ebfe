"""The VS Code extension, put in and taken out through the editor's own command."""

import os
import shutil
import subprocess
from pathlib import Path

import cheap_labor
from cheap_labor.base.errors import UserError

ID = "cheap-labor.cheap-labor"
CLI_VARIABLE = "WORKSPACEJSON_CODE_CLI"
ASSETS = Path(cheap_labor.__file__).parent / "assets"

_SECONDS = 120


def vsix() -> Path:
    """The VSIX that this installation carries."""
    carried, excuse = ASSETS / "cheap-labor.vsix", ASSETS / "no-extension.txt"
    if carried.is_file():
        return carried
    reason = excuse.read_text().strip() if excuse.is_file() else "Install it from a wheel built with Node."
    raise UserError(f"This build of cheap-labor carries no extension. {reason}")


def editor_cli() -> str:
    """`code`, or the command that the user named. No other editor is ever looked for."""
    named = os.environ.get(CLI_VARIABLE, "").strip()
    if found := shutil.which(os.path.expanduser(named) or "code"):
        return os.path.abspath(found)
    if named:
        raise UserError(f"{CLI_VARIABLE} names {named}, which is no program. Correct it.")
    raise UserError(
        "`code` is not on the PATH. In VS Code, run “Shell Command: Install 'code' command in PATH”, "
        f"or name your editor's command in {CLI_VARIABLE}."
    )


def installed_version() -> str | None:
    for line in _ask_editor("--list-extensions", "--show-versions").splitlines():
        name, _, version = line.strip().partition("@")
        if name.casefold() == ID:
            return version
    return None


def install() -> None:
    _ask_editor("--install-extension", str(vsix()), "--force")


def uninstall() -> bool:
    """Removes the extension. False if it wasn't installed."""
    if installed_version() is None:
        return False
    _ask_editor("--uninstall-extension", ID)
    return True


def _ask_editor(*args: str) -> str:
    command = [editor_cli(), *args]
    shown = f"`{Path(command[0]).name} {args[0]}`"
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"{shown} took more than {_SECONDS} s. Run it yourself to see why.") from None
    if done.returncode:
        raise UserError(f"{shown} failed: {(done.stderr or done.stdout).strip()[-400:]}")
    return done.stdout
