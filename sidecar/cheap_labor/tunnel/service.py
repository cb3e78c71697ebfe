"""Starting, stopping and asking the tunnel's supervisor."""

import json
import os
import socket
from dataclasses import dataclass

from cheap_labor.base import environment, state_dirs
from cheap_labor.base.errors import UserError
from cheap_labor.process.daemonize import start_daemon
from cheap_labor.process.python import module_command
from cheap_labor.tunnel import profile, program

STOP = b"stop"

# tunnel-client lets variables override its profile, so it gets only those that reach the network.
_PASSED_ON = ("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "CA_BUNDLE", "PYTHONPATH")


@dataclass(frozen=True)
class SupervisorState:
    """`running`, `exits` and the last thing `said` are tunnel-client's."""

    pid: int
    running: bool
    exits: int
    said: str


def control_socket() -> str:
    return state_dirs.socket_folder() + "/tunnel.sock"


def state() -> SupervisorState | None:
    """None if no supervisor runs."""
    answer = _send(b"state")
    return SupervisorState(**json.loads(answer)) if answer else None


def start() -> bool:
    """False if the tunnel was running already."""
    if state():
        return False
    complaints = start_daemon(*supervisor_command(passed_on()))
    if state() is None:
        cause = complaints.strip().rpartition("\n")[2] or "another one holds its lock"
        raise UserError(f"The tunnel's supervisor didn't start: {cause}. Mend that and try again.")
    return True


def passed_on() -> dict[str, str]:
    """Those of this terminal's variables that tunnel-client gets."""
    variables = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    if variables.get("CA_BUNDLE"):  # the supervisor runs in another folder
        variables["CA_BUNDLE"] = os.path.abspath(variables["CA_BUNDLE"])
    return variables


def supervisor_command(variables: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    """Its words, and its whole environment."""
    profile.require_usable()
    command = module_command("cheap_labor.tunnel.supervisor", program.require())
    return command, environment.for_programs() | variables | {"CHEAP_LABOR_HOME": state_dirs.state_folder()}


def stop() -> bool:
    """Returns once tunnel-client has ended. False if the tunnel wasn't running."""
    return _send(STOP) is not None


def _send(request: bytes) -> bytes | None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(30)
        try:
            state_dirs.require_private(state_dirs.socket_folder())
            connection.connect(control_socket())
            connection.sendall(request)
            with connection.makefile("rb") as answer:
                return answer.read()
        except (FileNotFoundError, ConnectionError):
            return None
        except TimeoutError:
            raise UserError(
                "The tunnel's supervisor doesn't answer. See `cheap-labor tunnel logs`."
            ) from None
