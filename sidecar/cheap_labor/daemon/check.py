"""The sidecar's end of `launch/check.py`."""

from contextlib import suppress

import click

from cheap_labor.base import environment
from cheap_labor.base.errors import UserError
from cheap_labor.guard import check, command_line
from cheap_labor.state import Client, SidecarState

_PARSER = click.Command("check", params=command_line.PARAMETERS, add_help_option=False)


def answer(sidecar: SidecarState, client: Client, fields: list[str], stdin: bytes) -> bytes:
    """Empty if the terminal must check by itself: for the help, an error, or git settings unlike ours."""
    output, *words = fields
    if not environment.has_same_git_settings(client.env):
        return b""
    with suppress(click.ClickException, UserError, OSError):
        typed = _PARSER.make_context("check", words).params
        options = command_line.options_of(command_line.Arguments(**typed), client.env, lambda: stdin)
        printout, is_denied = check.check(sidecar.projects.open(client.cwd, client.env), client.cwd, options)
        text = command_line.shown(printout, options.output, is_coloured=output == "terminal")
        return bytes([command_line.exit_code(is_denied)]) + text.encode(errors="backslashreplace") + b"\0"
    return b""
