"""Starting, stopping and asking the tunnel's supervisor."""

import json
import os
import socket
from collections import deque
from dataclasses import dataclass
from pathlib import Path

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


def start() -> None:
    if state():
        return
    profile.require_usable()
    if (client := program.find()) is None:
        raise UserError(program.MISSING)
    env = environment.for_programs() | {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    if env.get("CA_BUNDLE"):  # the supervisor runs in another folder
        env["CA_BUNDLE"] = os.path.abspath(env["CA_BUNDLE"])
    env["CHEAP_LABOR_HOME"] = state_dirs.state_folder()
    complaints = start_daemon(module_command("cheap_labor.tunnel.supervisor", client), env)
    if state() is None:
        cause = complaints.strip().rpartition("\n")[2] or "another one holds its lock"
        raise UserError(f"The tunnel's supervisor didn't start: {cause}. Mend that and try again.")


def stop() -> bool:
    """Returns once tunnel-client has ended. False if the tunnel wasn't running."""
    return _send(STOP) is not None


def log_tail(lines: int) -> list[str]:
    last: deque[str] = deque(maxlen=lines)
    for path in filter(Path.exists, profile.logs()):
        last.extend(path.read_text("utf-8", errors="replace").splitlines())
    return list(last)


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
