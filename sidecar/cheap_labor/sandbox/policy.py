"""What a project's sandbox shows, hides and lets be written, and how that is told to Codex."""

import os
from dataclasses import dataclass
from typing import Literal

from cheap_labor.app_server import Json
from cheap_labor.base import paths
from cheap_labor.sandbox import toolchains

Access = Literal["read", "write"]
# With "none", Codex forbids even socket pairs: asyncio hangs, and Node loses its children's output.
# "loopback" is a network of the sandbox's own, whose only way out is a proxy that allows no host.
Network = Literal["open", "loopback", "none"]

# Codex itself keeps these read-only at the top of every writable folder.
GUARDED_BY_CODEX = (".git", ".codex", ".agents", ".aws")
# Project config can add to a profile whose name it knows, so the names can't be guessed.
_SUFFIX = os.urandom(4).hex()


def profile_name(access: Access) -> str:
    return f"cheap-labor-{access}-{_SUFFIX}"


@dataclass(frozen=True)
class Policy:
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

    @property
    def root(self) -> str:
        """The project."""
        return self.writable[0]

    def shows(self, path: str) -> bool:
        return paths.is_within(path, (*toolchains.SYSTEM, *self.visible, *self.writable, self.scratch))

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
        """In any case of letters, as macOS takes them all for the same path."""
        folders = tuple(folder.casefold() for folder in (*self.writable, *self.exposed))
        return any(paths.is_within(each.casefold(), folders) for each in (path, os.path.realpath(path)))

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
        if access == "write":
            rules |= dict.fromkeys(self.guarded, "read")
        rules |= {self.scratch: "write"} | dict.fromkeys(self.hidden, "deny")
        # In this nested form `app/[id]` is a name. As a plain key it would be a pattern.
        literal = {path: {".": rule} for path, rule in rules.items()}
        network = {"enabled": self.network != "none", "allow_local_binding": self.network == "loopback"}
        return {"filesystem": {":minimal": "read", **literal}, "network": network}
