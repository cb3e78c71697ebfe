"""tunnel-client's profile for the bridge, and the key and log beside it."""

import json
import re
import time
from pathlib import Path

from cheap_labor.base import files, state_dirs
from cheap_labor.base.errors import UserError

TUNNELS_PAGE = "https://platform.openai.com/settings/organization/tunnels"
KEYS_PAGE = "https://platform.openai.com/settings/organization/api-keys"
ORGANIZATION_PAGE = "https://platform.openai.com/settings/organization/general"
APPS_PAGE = "https://chatgpt.com/plugins"
SET_UP = "Run `cheap-labor tunnel setup`."

_HEADING = "# Written by `cheap-labor tunnel setup`.\n"
# Loose, as newer clients accept more forms than `tunnel_` and 32 characters.
_TUNNEL_ID = r"tunnel_[A-Za-z0-9_-]{8,100}"
_ORGANIZATION = r"org[-_][A-Za-z0-9_-]{1,100}"
_KEY = r"[A-Za-z0-9_-]+"


def file() -> Path:
    return _beside("cheap-labor.yaml")


def key_file() -> Path:
    return _beside("cheap-labor.key")


def network_file() -> Path:
    """The proxy and certificates for a tunnel that starts at login."""
    return _beside("cheap-labor.network.json")


def logs() -> tuple[Path, Path]:
    """The tunnel's log files: the rotated one, then the current one."""
    return _beside("cheap-labor.log.1"), _beside("cheap-labor.log")


def health_socket() -> str:
    return state_dirs.socket_folder() + "/tunnel-health.sock"


def is_ours() -> bool:
    return _text(file()).startswith(_HEADING)


def stored_id() -> str | None:
    found = re.search(rf"tunnel_id:\W*({_TUNNEL_ID})", _text(file()))
    return found[1] if found else None


def stored_organization() -> str | None:
    found = re.search(rf"(?m)^ *organization_id:\W*({_ORGANIZATION})", _text(file()))
    return found[1] if found else None


def stored_key() -> str | None:
    return _text(key_file()).strip() or None


def valid_id(typed: str) -> str:
    # What was typed is never repeated: it may be the key, pasted in the wrong place.
    if not re.fullmatch(_TUNNEL_ID, tunnel_id := _unwrapped(typed)):
        raise UserError(f"That is not a tunnel id, which starts with tunnel_. Copy it from {TUNNELS_PAGE}.")
    return tunnel_id


def valid_organization(typed: str) -> str:
    if not re.fullmatch(_ORGANIZATION, organization := _unwrapped(typed)):
        raise UserError(
            f"That is not an organization id, which starts with org-. Copy it from {ORGANIZATION_PAGE}."
        )
    return organization


def valid_key(typed: str) -> str:
    key = _unwrapped(typed)
    if key.startswith("sk-admin-"):
        raise UserError(f"That is an admin key, which can't run a tunnel. Make a runtime key at {KEYS_PAGE}.")
    if not re.fullmatch(_KEY, key) or key.startswith("tunnel_"):
        raise UserError(f"That is not a runtime key, which looks like sk-…. Copy all of it from {KEYS_PAGE}.")
    return key


def save(tunnel_id: str, key: str, organization: str | None = None) -> list[Path]:
    """Writes the profile and the key. Files that aren't ours are renamed first; returns their new paths."""
    if "," in state_dirs.bridge_socket():
        raise UserError(
            f"tunnel-client can't use {state_dirs.bridge_socket()}, as the path has a comma. "
            "Set CHEAP_LABOR_HOME to a folder without one."
        )
    file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    theirs = []
    if file().exists() and _text(file()) != _render(stored_id() or "", stored_organization()):
        theirs.append(file())
        if not is_ours() and stored_key() not in (None, key):
            theirs.append(key_file())
    stamp = time.strftime("%Y%m%d-%H%M%S")
    set_aside = [path.replace(f"{path}.before-{stamp}") for path in theirs]
    files.write_atomically(key_file(), key.encode(), 0o600)
    files.write_atomically(file(), _render(tunnel_id, organization).encode(), 0o600)
    return set_aside


def require_usable() -> None:
    if not is_ours():
        raise UserError(f"The tunnel is not set up. {SET_UP}")
    if _quoted(state_dirs.bridge_socket()) not in _text(file()):
        raise UserError(f"{file()} was written for another CHEAP_LABOR_HOME. {SET_UP}")
    if stored_key() is None:
        raise UserError(f"The runtime key, {key_file()}, is missing. {SET_UP}")


def _render(tunnel_id: str, organization: str | None) -> str:
    organization_line = f"  organization_id: {_quoted(organization)}\n" if organization else ""
    return f"""\
{_HEADING}config_version: 1
control_plane:
  tunnel_id: {_quoted(tunnel_id)}
{organization_line}  api_key: {_quoted(f"file:{key_file()}")}
# Not on a TCP port: this listener can start Codex, and has no login.
health:
  unix_socket: {_quoted(health_socket())}
log:
  level: "info"
  format: "json"
mcp:
  server_urls:
    # The URL is only a name. Calls go to the socket.
    - channel: "main"
      url: "http://localhost:8765/mcp"
      unix_socket: {_quoted(state_dirs.bridge_socket())}
  startup_wait_timeout: "30s"
"""


def _quoted(text: str) -> str:
    """Quotes text for YAML, which reads JSON's strings."""
    return json.dumps(text, ensure_ascii=False)


def _unwrapped(pasted: str) -> str:
    return pasted.strip().strip("'\"")


def _beside(name: str) -> Path:
    # Always here, whatever XDG_CONFIG_HOME says: this is the folder that no tool or sandbox may read.
    return Path.home() / ".config/tunnel-client" / name


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace") if path.exists() else ""
