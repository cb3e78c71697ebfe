"""The user's own environment, as their terminal last showed it.

The sidecar may be started by Codex, which passes almost no variables. So programs that it runs for
the user take their environment from here, and never from the sidecar's own.
"""

import functools
import os
import re
import shutil
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cheap_labor.base import grants_file, paths
from cheap_labor.base.errors import UserError
from cheap_labor.base.storage import Store

# An allow-list, so that no key or token is ever stored or passed on.
REMEMBERED = (
    *("PATH", "USER", "LOGNAME", "SHELL", "LANG", "TZ", "CODEX_HOME"),
    *("PYENV_ROOT", "NVM_DIR", "CARGO_HOME", "RUSTUP_HOME", "GOPATH", "GOROOT", "JAVA_HOME"),
    *("GOCACHE", "GOMODCACHE", "GOFLAGS", "GOPRIVATE", "MAVEN_HOME", "GRADLE_USER_HOME", "BUN_INSTALL"),
    *("UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR", "PIP_CACHE_DIR", "PNPM_HOME", "COREPACK_HOME"),
    *("PLAYWRIGHT_BROWSERS_PATH", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT"),
    *("npm_config_cache", "NPM_CONFIG_CACHE", "GOTOOLCHAIN", "GONOSUMDB"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"),
    *("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK", "GNUPGHOME"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"),
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"),
)
# Without these an install would ask the public registry. One is kept only if it has no room for a token.
_MIRRORS = (
    *("PIP_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "GOPROXY"),
    *("npm_config_registry", "NPM_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY"),
)
_PLAIN_URLS = r"(?:(?:https?://[\w.:-]+(?:/[a-z_.+-]*\d?)*|direct|off)(?:[,|]|$))+"
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_GIT_SETTINGS = ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")
_USUAL_PATH = ("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin")


@dataclass
class _Remembered:
    variables: dict[str, str] = field(default_factory=dict)
    proxies: dict[str, str] = field(default_factory=dict)


_store = Store("environment.json", _Remembered)
# What Codex needs to reach its model. It may hold a key, so it stays in this process's memory.
_connection: dict[str, str] = {}


def remember(variables: Mapping[str, str], *, replace: bool = True) -> None:
    """Keep the variables of the user's terminal or editor. Without `replace`, only gaps are filled."""
    sent = {name: variables[name] for name in REMEMBERED if name in variables}
    sent |= {name: variables[name] for name in _MIRRORS if re.fullmatch(_PLAIN_URLS, variables.get(name, ""))}
    known = _store.read()
    proxies = {name: value for name, value in variables.items() if name.upper() in _PROXIES}
    keys = {name: variables[name] for name in _connection_names(variables) if name in variables}
    connection = proxies | keys
    if not replace:
        connection |= _connection
    _connection.clear()
    _connection.update(connection)
    storable = {name: value for name, value in proxies.items() if "@" not in value}
    if replace:
        wanted = _Remembered(known.variables | sent, storable)
    else:
        wanted = _Remembered(sent | known.variables, storable | known.proxies)
    if wanted != known:
        with _store.edit() as stored:
            stored.variables, stored.proxies = wanted.variables, wanted.proxies


def terminal_path() -> str:
    """The user's whole PATH. Only the inside of a sandbox may search all of it."""
    folders = _store.read().variables.get("PATH", os.environ.get("PATH", "")).split(os.pathsep)
    # A relative entry would find programs in whichever repository is the working folder.
    return os.pathsep.join(dict.fromkeys(filter(os.path.isabs, [*folders, *_USUAL_PATH])))


def for_programs() -> dict[str, str]:
    """The whole environment of a program run for the user. It holds no secret."""
    variables = {"LANG": "C.UTF-8", **_store.read().variables, "HOME": os.path.expanduser("~")}
    return variables | {"PATH": _without_plantable_folders(terminal_path(), _allowed_folders())}


def for_codex() -> dict[str, str]:
    """With the user's proxy, and their model provider's key and headers. Codex passes none on to commands."""
    return for_programs() | _store.read().proxies | _connection


def proxies() -> dict[str, str]:
    """The user's proxy variables, but for any that holds a password."""
    return _store.read().proxies


def for_git() -> dict[str, str]:
    """Where git and the user's git settings are, their ignore rules among them."""
    known = _store.read().variables
    settings = {name: known[name] for name in _GIT_SETTINGS if name in known and name not in os.environ}
    return settings | {
        "PATH": _without_plantable_folders(os.environ.get("PATH", os.defpath), _allowed_folders())
    }


def has_same_git_settings(variables: Mapping[str, str]) -> bool:
    """Whether git would read the same configuration under `variables` as it does in this process."""

    def settings(given: Mapping[str, str]) -> dict[str, str]:
        return {name: given[name] for name in given if name.startswith(("GIT_CONFIG", "XDG_CONFIG_HOME"))}

    ours = {**os.environ, **for_git()}
    return settings(variables) == settings(ours) and variables.get("HOME") == ours.get("HOME")


def find_program(name: str) -> str | None:
    return shutil.which(name, path=for_programs()["PATH"])


def _allowed_folders() -> tuple[str, ...]:
    try:
        return tuple(grants_file.store.read().folders)
    except UserError:
        return ()  # grants that can't be read open nothing, and the guard must go on


@functools.lru_cache(maxsize=8)
def _without_plantable_folders(path: str, allowed: tuple[str, ...]) -> str:
    """`path` less the folders where a model could plant a program, such as an activated venv's."""

    def is_safe(folder: str) -> bool:
        spellings = (os.path.normpath(folder), os.path.realpath(folder))
        return os.path.isabs(folder) and all(
            paths.relative(top, each) is None for top in allowed for each in spellings
        )

    return os.pathsep.join(filter(is_safe, path.split(os.pathsep)))


def _connection_names(variables: Mapping[str, str]) -> list[str]:
    """The variables that Codex reads to reach its model: its own, and those that config.toml names."""
    config = Path(variables.get("CODEX_HOME") or os.path.expanduser("~/.codex"), "config.toml")
    names = ["CODEX_CA_CERTIFICATE"]
    with suppress(OSError, ValueError, KeyError, AttributeError, TypeError):  # Codex reports a broken file
        for provider in tomllib.loads(config.read_text("utf-8-sig"))["model_providers"].values():
            if "env_key" in provider:
                names.append(str(provider["env_key"]))
            names += map(str, provider.get("env_http_headers", {}).values())
    return names
