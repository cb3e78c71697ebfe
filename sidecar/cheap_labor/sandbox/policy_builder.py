"""Works out what a project's sandbox shows, hides and guards, from its files, grants and toolchains."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from cheap_labor.base import environment, paths, phrases, state_dirs
from cheap_labor.base.errors import UserError
from cheap_labor.consent.grants import allowed_folders
from cheap_labor.git import gateway
from cheap_labor.sandbox import extra_access, toolchains
from cheap_labor.sandbox.git_shim import GitShim
from cheap_labor.sandbox.hidden_files import SensitivePaths, SensitiveScan
from cheap_labor.sandbox.policy import Network, Policy

# Codex passes the whole profile as one argument, which Linux limits to 128 KB.
MOST_RULES = 400
_MOST_RULES_A_FOLDER = 20
_TOOLCHAINS_FRESH_SECONDS = 5
# There Codex lets every sandbox write these, whatever its profile says.
_SHARED_ON_MACOS = ("/private/tmp", "/private/var/tmp")
# These lead to the user's desktop, agents and logins.
_WITHHELD = (
    *("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK", "GNUPGHOME"),
    *("XDG_RUNTIME_DIR", "CODEX_HOME"),
)


class PolicyBuilder:
    """Plans afresh for each command, from what it has cached."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._unsaved: list[str] = []
        self._git_shim = GitShim(root)
        self._scans: dict[str, SensitiveScan] = {}
        self._toolchains: tuple[object, float, list[str]] | None = None

    def guard_hooks(self, hooks: frozenset[str]) -> None:
        known = self._scans.get(str(self._root))
        if known is None or known.hooks != hooks:
            self._scans[str(self._root)] = SensitiveScan(self._root, hooks)

    def keep_read_only(self, unsaved: list[str]) -> None:
        """For what the timeline can't save. The sandbox takes few rules, so many in one folder share one."""
        crowds = Counter(map(os.path.dirname, unsaved))
        crowded = {folder for folder, size in crowds.items() if size > _MOST_RULES_A_FOLDER} - {
            str(self._root)
        }
        self._unsaved = [*crowded, *(path for path in unsaved if os.path.dirname(path) not in crowded)]

    def look(self) -> SensitivePaths:
        return self._look(str(self._root))

    def plan(self, scratch: str, offline: Network) -> Policy:
        found, granted = self.look(), extra_access.of(self._root)
        variables = environment.for_programs() | {"PATH": environment.terminal_path()}
        writable = (str(self._root), *filter(os.path.isdir, granted.writable))
        private = _private_places(variables)
        hidden, guarded = (_targets(named, private) for named in self._sensitive(found, granted))
        # A link is guarded where it leads, but nothing outside becomes visible through it.
        guarded = [path for path in guarded if paths.is_within(path, writable)]
        if (rules := len(hidden) + len(guarded)) > MOST_RULES:
            raise UserError(
                f"The project has {rules:,} secret or protected files, and the sandbox "
                f"takes {MOST_RULES}. If some are only test data ({phrases.listed(hidden, 2)}), ask the "
                "user to run `cheap-labor grant --secret FOLDER`."
            )
        shims = self._git_shim.folders(hidden)
        shared = _SHARED_ON_MACOS if sys.platform == "darwin" else ()
        return Policy(
            visible=(*self._visible(variables, found.venvs), *granted.folders, *shims),
            writable=writable,
            guarded=tuple(guarded),
            hidden=(*private, *hidden),
            scratch=scratch,
            network="open" if granted.network else offline,
            variables=_inside(variables, scratch) | {"PATH": os.pathsep.join([*shims, variables["PATH"]])},
            exposed=(*map(str, allowed_folders()), *extra_access.writable_anywhere(), *shared),
        )

    def close(self) -> None:
        self._git_shim.close()

    def _sensitive(
        self, found: SensitivePaths, granted: extra_access.ExtraAccess
    ) -> tuple[list[str], list[str]]:
        """The paths to hide and the paths to guard, in the project and in the folders granted to it."""
        secrets = [f"{self._root}/{name}" for name in found.secrets if not granted.reveals(name)]
        guarded = [f"{self._root}/{name}" for name in found.guarded] + self._unsaved
        for folder in (*granted.folders, *granted.writable):
            there = self._look(folder)
            secrets += self._outside(folder, there.secrets)
            if folder in granted.writable:
                guarded += self._outside(folder, there.guarded)
        return secrets, guarded

    def _look(self, folder: str) -> SensitivePaths:
        return self._scans.setdefault(folder, SensitiveScan(Path(folder))).look()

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
        return set(map(str, gateway.Git(self._root).directories))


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
    state_dirs.make_folders()
    home = variables["HOME"]
    login = variables.get("CODEX_HOME", f"{home}/.codex") + "/auth.json"
    candidates = (*paths.private_folders(home), login)
    real = [os.path.realpath(path) for path in candidates if os.path.exists(path)]
    return tuple(path for path in real if path == real[0] or paths.relative(real[0], path) is None)


def _targets(named: list[str], private: tuple[str, ...]) -> list[str]:
    """Codex refuses a rule on a link, and can't be told a name that isn't UTF-8: its folder stands in."""
    targets = set()
    for path in named:
        real = os.path.realpath(path) if os.path.islink(path) else os.path.normpath(path)
        while real.encode(errors="replace").decode() != real:
            real = os.path.dirname(real)
        if os.path.exists(real) and not paths.is_within(real, private):
            targets.add(real)
    return sorted(targets)
