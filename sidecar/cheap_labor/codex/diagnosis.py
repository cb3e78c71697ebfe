"""Tells, from a failed command's output, whether the sandbox is why it failed."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from cheap_labor.base import paths
from cheap_labor.codex import toolchains
from cheap_labor.codex.confinement import Access, Confinement

_READ_ONLY = re.compile(r"read-only file ?system|EROFS", re.IGNORECASE)
_DENIED = re.compile(r"permission denied|EACCES|operation not permitted", re.IGNORECASE)
_MISSING = re.compile(r"no such file|ENOENT|not found|can(?:not|'t) (?:find|open|access|cd)", re.IGNORECASE)
_NO_NETWORK = re.compile(
    r"could(?: not|n't) resolve|name resolution|network is unreachable|EAI_AGAIN|ENETUNREACH|ENOTFOUND"
    r"|dns error|getaddrinfo|nodename nor servname|couldn't connect to server|connection refused|ECONNREFUSED"
    r"|tunnel.{0,40}(?:403|failed|unsuccessful)|not in allowlist|ProxyError|npm (?:ERR!|error) 403"
    r"|(?:socket|connect|listen|bind|dial|spawnSync)(?s:.{0,300}?)(?:operation not permitted|EPERM)",
    re.IGNORECASE,
)
_WORD = re.compile(r"""[^\s'"`‘’“”:;,()]+""")  # noqa: RUF001  (coreutils quotes names so)
_QUOTED = re.compile(r"""['"‘]([^'"’\n]+)['"’]""")  # noqa: RUF001
_EXAMINED = 60_000


@dataclass(frozen=True)
class Obstacle:
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"The sandbox is the likely cause: {self.cause}. {self.remedy}."


def diagnose(output: str, cwd: Path, access: Access, confinement: Confinement) -> Obstacle | None:
    output = output[-_EXAMINED:]
    for line in output.splitlines():
        # Tools warn that they can't write their caches, and then fail for reasons of their own.
        if "warning" not in line.lower() and (obstacle := _in_line(line[:1000], cwd, access, confinement)):
            return obstacle
    if confinement.network != "open" and _NO_NETWORK.search(output):
        return Obstacle("it reaches no network, and no server on this machine", _granted_by("--network"))
    return None


def _in_line(line: str, cwd: Path, access: Access, confinement: Confinement) -> Obstacle | None:
    root = confinement.writable[0]
    if _DENIED.search(line):
        for path in _named_paths(line, cwd):
            if path in confinement.hidden and (name := paths.relative(root, path)):
                return Obstacle(f"{name} is a secret file", _granted_by(f"--secret {shlex.quote(name)}"))
    if _READ_ONLY.search(line):
        return _unwritable(line, cwd, access, confinement)
    if _MISSING.search(line):
        for path in _named_paths(line, cwd):
            # Whether it exists isn't checked, as the reply would then tell what lies outside.
            if not confinement.shows(path) and _is_personal(path):
                return Obstacle(
                    f"{path} is outside the project and its toolchains", _granted_by("--folder DIR")
                )
    return None


def _unwritable(line: str, cwd: Path, access: Access, confinement: Confinement) -> Obstacle:
    for path in _named_paths(line, cwd):
        if guarded := next(
            (each for each in confinement.guarded if paths.relative(each, path) is not None), None
        ):
            name = paths.relative(confinement.writable[0], guarded) or guarded
            return Obstacle(
                f"{name} is read-only in it", "Use git_commit or the edit tools, or ask for access=full"
            )
    root = confinement.writable[0]
    spelled_out = [path for path in _named_paths(line, cwd) if path in line]
    if access == "read" and (
        not spelled_out or any(toolchains.is_below(path, (root,)) for path in spelled_out)
    ):
        return Obstacle("access=read writes nothing", "Ask for access=write")
    return Obstacle("nothing outside the project and $TMPDIR is writable", _granted_by("--writable DIR"))


def _named_paths(line: str, cwd: Path) -> list[str]:
    return [os.path.normpath(cwd / word) for word in (*_QUOTED.findall(line), *_WORD.findall(line))]


def _is_personal(path: str) -> bool:
    """Rules out the likes of `/api/users not found`."""
    return (
        os.path.isdir("/".join(path.split("/")[:2])) and not path.startswith(("/tmp/", "/proc/", "/dev/"))
    ) or (paths.relative(Path.home(), path) is not None)


def _granted_by(option: str) -> str:
    return f"Ask the user to run `cheap-labor grant {option}` in the project, or ask for access=full"
