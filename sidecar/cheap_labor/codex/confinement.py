"""What a project's sandbox shows, hides and lets be written, and how that is told to Codex."""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cheap_labor.base import environment, git, paths, places, wording
from cheap_labor.base.errors import UserError
from cheap_labor.codex import grants, toolchains
from cheap_labor.codex.app_server import Json
from cheap_labor.codex.survey import Findings, Survey
from cheap_labor.consent.grants import allowed_folders

Access = Literal["read", "write"]
# With "none", Codex forbids even socket pairs: asyncio hangs, and Node loses its children's output.
# "loopback" is a network of the sandbox's own, whose only way out is a proxy that allows no host.
Network = Literal["open", "loopback", "none"]

# Codex itself keeps these read-only at the top of every writable folder.
GUARDED_BY_CODEX = (".git", ".codex", ".agents", ".aws")
# Codex passes the whole profile as one argument, which Linux limits to 128 KB.
MOST_RULES = 400
_TOOLCHAINS_FRESH_SECONDS = 5
# These lead to the user's desktop, agents and logins.
_WITHHELD = (
    *("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK", "GNUPGHOME"),
    *("XDG_RUNTIME_DIR", "CODEX_HOME"),
)
# Project config can add to a profile whose name it knows, so the names can't be guessed.
_SUFFIX = os.urandom(4).hex()


def profile_name(access: Access) -> str:
    return f"cheap-labor-{access}-{_SUFFIX}"


@dataclass(frozen=True)
class Confinement:
    """Absolute paths throughout. `guarded` ones stay read-only inside what is `writable`.

    `exposed` folders are those that the sandbox of any project can write.
    """

    visible: tuple[str, ...]
    writable: tuple[str, ...]
    guarded: tuple[str, ...]
    hidden: tuple[str, ...]
    scratch: str
    network: Network
    variables: dict[str, str]
    exposed: tuple[str, ...] = ()

    def shows(self, path: str) -> bool:
        return toolchains.is_below(path, (*toolchains.SYSTEM, *self.visible, *self.writable, self.scratch))

    @property
    def writable_programs(self) -> list[str]:
        """The folders of the user's PATH that sandboxed code can change, such as an activated venv."""
        return list(filter(self.can_change, self.variables["PATH"].split(os.pathsep)))

    @property
    def outer_path(self) -> str:
        """Codex looks for bubblewrap here before any sandbox exists, so no folder of it can be written."""
        folders = self.variables["PATH"].split(os.pathsep)
        return os.pathsep.join(each for each in folders if not self.can_change(each))

    def can_change(self, path: str) -> bool:
        folders = (*self.writable, *self.exposed)
        return any(toolchains.is_below(each, folders) for each in (path, os.path.realpath(path)))

    def config(self) -> Json:
        return {
            "permissions": {profile_name(access): self._profile(access) for access in ("read", "write")},
            "default_permissions": profile_name("read"),
            # Codex adds the keys in its own `.env` to its environment; `include_only` drops them again.
            "shell_environment_policy": {
                "inherit": "all",
                "include_only": [*self.variables, "CODEX_SANDBOX*"],
                "set": {name: value for name, value in self.variables.items() if name != "PATH"},
            },
            # A login shell would load the user's profile, and the secrets that it exports.
            "allow_login_shell": False,
            "features.shell_snapshot": False,
            "features.network_proxy": self.network == "loopback",
        }

    def _profile(self, access: Access) -> Json:
        rules = dict.fromkeys(self.visible, "read") | dict.fromkeys(self.writable, access)
        rules |= dict.fromkeys(self.guarded if access == "write" else (), "read")
        rules |= {self.scratch: "write"} | dict.fromkeys(self.hidden, "deny")
        # In this nested form `app/[id]` is a name. As a plain key it would be a pattern.
        literal = {path: {".": rule} for path, rule in rules.items()}
        network = {"enabled": self.network != "none", "allow_local_binding": self.network == "loopback"}
        return {"filesystem": {":minimal": "read", **literal}, "network": network}


class Planner:
    """Works out one project's confinement afresh for each command, from what it has cached."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._surveys: dict[str, Survey] = {}
        self._toolchains: tuple[object, float, list[str]] | None = None

    def guard_hooks(self, hooks: frozenset[str]) -> None:
        known = self._surveys.get(str(self._root))
        if known is None or known.hooks != hooks:
            self._surveys[str(self._root)] = Survey(self._root, hooks)

    def look(self) -> Findings:
        return self._look(str(self._root))

    def plan(self, scratch: str, offline: Network) -> Confinement:
        root, found, granted = str(self._root), self.look(), grants.of(self._root)
        variables = environment.for_programs() | {"PATH": environment.terminal_path()}
        secrets = [f"{root}/{name}" for name in found.secrets if not granted.reveals(name)]
        guarded = [f"{root}/{name}" for name in found.guarded]
        for folder in (*granted.folders, *granted.writable):
            there = self._look(folder)
            secrets += self._outside(folder, there.secrets)
            guarded += self._outside(folder, there.guarded) if folder in granted.writable else []
        writable = (root, *filter(os.path.isdir, granted.writable))
        private = _private_places(variables)
        hidden = _targets(secrets, private)
        # A link is guarded where it leads, but nothing outside becomes visible through it.
        kept = [path for path in _targets(guarded, private) if toolchains.is_below(path, writable)]
        if len(hidden) + len(kept) > MOST_RULES:
            raise UserError(
                f"The project has {len(hidden) + len(kept):,} secret or protected files, and the sandbox "
                f"takes {MOST_RULES}. If some are only test data ({wording.listed(hidden, 2)}), ask the "
                "user to run `cheap-labor grant --secret FOLDER`."
            )
        return Confinement(
            visible=(*self._visible(variables, found.venvs), *granted.folders),
            writable=writable,
            guarded=tuple(kept),
            hidden=(*private, *hidden),
            scratch=scratch,
            network="open" if granted.network else offline,
            variables=_inside(variables, scratch),
            exposed=(*map(str, allowed_folders()), *grants.writable_anywhere()),
        )

    def _look(self, folder: str) -> Findings:
        return self._surveys.setdefault(folder, Survey(Path(folder))).look()

    def _outside(self, folder: str, names: Iterable[str]) -> list[str]:
        return [path for name in names if paths.relative(self._root, path := f"{folder}/{name}") is None]

    def _visible(self, variables: dict[str, str], venvs: list[str]) -> list[str]:
        key, now = (variables, venvs), time.monotonic()
        if self._toolchains is None or self._toolchains[0] != key or self._toolchains[1] < now:
            folders = toolchains.of_user(variables) | self._git_folders()
            folders |= {part for venv in venvs for part in toolchains.of_venv(self._root / venv)}
            if codex := environment.find_program("codex"):
                folders |= toolchains.of_codex(codex)
            self._toolchains = key, now + _TOOLCHAINS_FRESH_SECONDS, toolchains.mountable(folders, self._root)
        return self._toolchains[2]

    def _git_folders(self) -> set[str]:
        """A linked worktree or a submodule keeps its history elsewhere."""
        if not (self._root / ".git").is_file():
            return set()
        return set(map(str, git.Git(self._root).directories))


def _inside(variables: dict[str, str], scratch: str) -> dict[str, str]:
    kept = {name: value for name, value in variables.items() if name not in _WITHHELD}
    caches = {"XDG_CACHE_HOME": f"{scratch}/cache", "npm_config_cache": f"{scratch}/npm"}
    # Or these checkers fail with access=read. pytest has no variable of its own, but follows tox's.
    caches |= {
        name: f"{scratch}/cache/{name}" for name in ("RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "TOX_ENV_DIR")
    }
    return kept | caches | toolchains.in_cache(variables) | {"TMPDIR": scratch, "NO_COLOR": "1"}


def _private_places(variables: dict[str, str]) -> tuple[str, ...]:
    """Always denied. While anything is, Codex also ignores saved rules that would skip its sandbox."""
    places.make_folders()
    home = variables["HOME"]
    login = variables.get("CODEX_HOME", f"{home}/.codex") + "/auth.json"
    candidates = (places.state_folder(), places.socket_folder(), f"{home}/.config/tunnel-client", login)
    real = [os.path.realpath(path) for path in candidates if os.path.exists(path)]
    return tuple(path for path in real if path == real[0] or paths.relative(real[0], path) is None)


def _targets(named: list[str], private: tuple[str, ...]) -> list[str]:
    """Codex refuses a rule on a link, and can't be told a name that isn't UTF-8: its folder stands in."""
    targets = set()
    for path in named:
        real = os.path.realpath(path) if os.path.islink(path) else os.path.normpath(path)
        while real.encode(errors="replace").decode() != real:
            real = os.path.dirname(real)
        if os.path.exists(real) and not toolchains.is_below(real, private):
            targets.add(real)
    return sorted(targets)
