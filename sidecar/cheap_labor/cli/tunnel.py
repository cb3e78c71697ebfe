"""`tunnel` and its verbs."""

import os
import sys
from collections.abc import Callable

import click
from click.exceptions import Exit

from cheap_labor.base import environment
from cheap_labor.base.errors import UserError
from cheap_labor.cli.check_results import show, show_as_json
from cheap_labor.cli.terminal import confirm, say
from cheap_labor.tunnel import profile, program, service

tunnel = click.Group("tunnel", help="Connect ChatGPT, through OpenAI's tunnel-client.")

_STEPS = """
In ChatGPT, while the tunnel runs:
1. Turn on developer mode, in Settings.
2. Open {page}, press +, and choose "Add custom MCP server".
3. Name it cheap-labor. Under Connection choose Tunnel, then {tunnel_id}. It needs no authentication.
4. In a new chat, write: @cheap-labor open my project NAME
Approve that folder in VS Code or with `cheap-labor approve`, unless you ran `cheap-labor install` in it.
After a reboot, run `cheap-labor tunnel start`."""


@tunnel.command()
@click.option("--install", is_flag=True, help="Get tunnel-client if it is missing, without asking.")
def setup(install: bool) -> None:
    """Store the tunnel's id and key, and start it. Reads TUNNEL_ID and CONTROL_PLANE_API_KEY if set."""
    environment.remember(os.environ)
    if program.find() is None:
        if not (install or confirm(f"tunnel-client is missing. Install it from {program.source()}?")):
            raise UserError(program.MISSING)
        say(f"Getting tunnel-client from {program.source()}.")
        say(f"Installed {program.install()}.")
    tunnel_id = _obtain(
        "Tunnel id",
        "TUNNEL_ID",
        f"Create a tunnel for your ChatGPT workspace at {profile.TUNNELS_PAGE}",
        profile.stored_id(),
        profile.valid_id,
    )
    key = _obtain(
        "Runtime key",
        "CONTROL_PLANE_API_KEY",
        f"Create a key with the Tunnels permissions Read and Use at {profile.KEYS_PAGE}",
        profile.stored_key(),
        profile.valid_key,
        secret=True,
    )
    for path in profile.save(tunnel_id, key):
        say(f"A file that we hadn't written was in the way. It is now {path}.", "yellow")
    say(f"Saved {profile.file()}, and the key beside it.")
    service.stop()
    _start()
    say(_STEPS.format(page=profile.APPS_PAGE, tunnel_id=tunnel_id))


@tunnel.command()
def start() -> None:
    """Run the tunnel in the background. It and the sidecar are restarted if they die."""
    _start()


@tunnel.command()
def stop() -> None:
    """Stop the tunnel, which cuts ChatGPT off."""
    say("Stopped the tunnel." if service.stop() else "The tunnel is not running.")


@tunnel.command()
def restart() -> None:
    """Stop the tunnel and start it again."""
    service.stop()
    _start()


@tunnel.command()
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def status(as_json: bool) -> None:
    """Show whether it runs, polls and is called. Exits 1 if one of those fails."""
    from cheap_labor.tunnel import health

    report = show_as_json if as_json else show
    if not report(health.findings()):
        raise Exit(1)


@tunnel.command()
@click.option("--lines", "-n", type=click.IntRange(1), default=50, metavar="N", help="How many to show.")
def logs(lines: int) -> None:
    """Show the end of tunnel-client's log."""
    say("\n".join(service.log_tail(lines)) or "The log is empty.")


def _start() -> None:
    from cheap_labor.tunnel import health

    environment.remember(os.environ)
    service.start()
    health.await_verdict()
    if not show(finding for finding in health.findings() if finding.name != health.CALLED):
        raise Exit(1)


def _obtain(
    label: str,
    variable: str,
    where: str,
    stored: str | None,
    valid: Callable[[str], str],
    secret: bool = False,
) -> str:
    """From the environment, else from the human, else as stored."""
    if given := os.environ.get(variable, "").strip():
        try:
            return valid(given)
        except UserError as error:
            raise UserError(f"{variable}: {error}") from None
    if not sys.stdin.isatty():
        if stored is None:
            raise UserError(f"There is no terminal to ask in, so set {variable}. {where}")
        return valid(stored)
    say(f"\n{where}")
    if stored and secret:
        label += " (Enter keeps the stored one)"
    elif stored:
        label += f" (Enter keeps {stored})"
    while True:
        typed = click.prompt(label, default=stored, show_default=False, hide_input=secret)
        try:
            return valid(typed)
        except UserError as error:
            say(str(error), "red")
