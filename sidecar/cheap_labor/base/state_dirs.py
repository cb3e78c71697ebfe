"""Where per-user state and sockets live. The tiny clients import this, so it uses `os` alone.

Only HOME and CHEAP_LABOR_HOME count: Codex hides every other variable from its MCP servers.
"""

import os

# macOS allows 103 bytes in a socket's path; this leaves room for the socket's own name.
_LONGEST_SOCKET_FOLDER = 80
_PRIME = 2**61 - 1


def state_folder() -> str:
    chosen = os.environ.get("CHEAP_LABOR_HOME") or "~/.local/state/cheap-labor"
    return os.path.abspath(os.path.expanduser(chosen))


def socket_folder() -> str:
    folder = state_folder() + "/run"
    encoded = os.fsencode(folder)
    if len(encoded) <= _LONGEST_SOCKET_FOLDER:
        return folder
    return f"/tmp/cheap-labor-{os.getuid()}-{int.from_bytes(encoded) % _PRIME:x}"


def sidecar_socket() -> str:
    return socket_folder() + "/sidecar.sock"


def bridge_socket() -> str:
    return socket_folder() + "/bridge.sock"


def log_file() -> str:
    return state_folder() + "/sidecar.log"


def require_private(folder: str) -> None:
    """Raises unless only the user can enter `folder`: whoever reaches a socket can act as them."""
    status = os.lstat(folder)
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(13, "The socket folder must be your own, with mode 0700", folder)


def make_folders() -> None:
    os.makedirs(state_folder(), mode=0o700, exist_ok=True)
    os.makedirs(socket_folder(), mode=0o700, exist_ok=True)
    require_private(socket_folder())
