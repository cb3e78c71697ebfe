"""What the human has let one project's sandbox see, beyond the project and its toolchains."""

import fnmatch
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cheap_labor.base import paths, sensitive
from cheap_labor.base.errors import UserError
from cheap_labor.base.storage import Store

_HOST = re.compile(r"(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*")
_IN_WORDS = {
    "folders": "read {}",
    "writable": "write {}",
    "secrets": "read the secret {}",
    "hosts": "reach {}",
    "network": "use the network, this machine's servers included",
}


@dataclass
class ExtraAccess:
    folders: list[str] = field(default_factory=list)
    writable: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)
    network: bool = False
    hosts: list[str] = field(default_factory=list)
    # The secret files that the human has been asked to show, whatever the answer was.
    asked_secrets: list[str] = field(default_factory=list)

    def reveals(self, secret: str) -> bool:
        """Whether `secret` was named: itself, by a folder above it, or by a pattern."""
        return any(
            (secret + "/").startswith(name + "/") or fnmatch.fnmatchcase(secret, name)
            for name in self.secrets
        )


class Grant(NamedTuple):
    """One entry of an `ExtraAccess`, whose field is `kind`."""

    kind: str
    name: str = ""

    def __str__(self) -> str:
        return _IN_WORDS[self.kind].format(self.name)


@dataclass
class _Granted:
    projects: dict[str, ExtraAccess] = field(default_factory=dict)


_store = Store("sandbox-grants.json", _Granted)


def of(root: Path) -> ExtraAccess:
    return _store.read().projects.get(str(root)) or ExtraAccess()


def projects() -> list[Path]:
    return [Path(root) for root in _store.read().projects]


def listed(root: Path) -> list[Grant]:
    access = of(root)
    grants = [Grant(kind, name) for kind in _IN_WORDS if kind != "network" for name in getattr(access, kind)]
    return [*grants, Grant("network")] if access.network else grants


def withdraw(root: Path, grant: Grant) -> None:
    with _store.edit(withdraws=True) as stored:
        access = stored.projects.get(str(root)) or ExtraAccess()
        if grant.kind == "network":
            access.network = False
        else:
            setattr(access, grant.kind, [name for name in getattr(access, grant.kind) if name != grant.name])


def writable_anywhere() -> list[str]:
    return [folder for grants in _store.read().projects.values() for folder in grants.writable]


def add(root: Path, wanted: ExtraAccess) -> None:
    with _store.edit() as stored:
        grants = stored.projects.setdefault(str(root), ExtraAccess())
        grants.folders = sorted({*grants.folders, *wanted.folders})
        grants.writable = sorted({*grants.writable, *wanted.writable})
        grants.secrets = sorted({*grants.secrets, *wanted.secrets})
        grants.network |= wanted.network
        grants.hosts = sorted({*grants.hosts, *wanted.hosts})
        grants.asked_secrets = sorted({*grants.asked_secrets, *wanted.asked_secrets})


def clear(folder: Path) -> None:
    """For every project at or below `folder`."""
    with _store.edit(withdraws=True) as stored:
        stored.projects = {
            root: grants for root, grants in stored.projects.items() if paths.relative(folder, root) is None
        }


def checked_folder(root: Path, typed: str) -> str:
    folder = str(paths.existing_folder(typed))
    home = Path.home().resolve()
    if any(map(Path(folder).samefile, (home, *home.parents))):
        raise UserError(f"{typed} holds your whole home, keys included. Name the folder that commands need.")
    if paths.is_our_state(folder):
        raise UserError(f"{typed} is cheap-labor's own state, which no command may see.")
    if paths.relative(root, folder) is not None:
        raise UserError(
            f"{typed} is in the project, so commands see it already. For a hidden file use --secret."
        )
    return folder


def checked_secret(root: Path, typed: str) -> str:
    name = paths.contained(root, os.path.abspath(os.path.expanduser(typed)), follow=False)
    if not name:
        raise UserError("Name the secret file, or a folder or pattern below the project's top.")
    if (root / name).is_file() and not sensitive.is_secret_file(name):
        raise UserError(f"{typed} isn't treated as secret, so commands can read it already.")
    return name


def checked_host(typed: str) -> str:
    host = typed.lower()
    if not _HOST.fullmatch(host):
        raise UserError(
            f"{typed} isn't a host. Give one as example.com or *.example.com, with no URL or port."
        )
    return host
