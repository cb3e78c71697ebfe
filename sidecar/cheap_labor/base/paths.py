"""The one containment check: where a path really leads, and whether that is inside a folder."""

import functools
import os
from collections.abc import Container, Iterable
from pathlib import Path

from cheap_labor.base import case_folding, sensitive, state_dirs
from cheap_labor.base.errors import UserError


def relative(root: str | Path, real: str) -> str | None:
    """`real` as a POSIX path from `root` ("" for the root itself), or None if it lies outside."""
    prefix = str(root).rstrip("/") + "/"
    return (real + "/")[len(prefix) : -1] if (real + "/").startswith(prefix) else None


def is_within(real: str, folders: Iterable[str]) -> bool:
    return (real + "/").startswith(tuple(folder.rstrip("/") + "/" for folder in folders))


def is_below(path: str, tops: Container[str]) -> bool:
    """Like `is_within`, for paths from one folder, and as quick for any number of `tops`."""
    while path and path not in tops:
        path = path.rpartition("/")[0]
    return bool(path)


def with_parents(folders: Iterable[str]) -> set[str]:
    """`folders`, and every folder that holds one of them."""
    found: set[str] = set()
    for folder in folders:
        while folder and folder not in found:
            found.add(folder)
            folder = folder.rpartition("/")[0]
    return found


def contained(root: Path, path: str, *, follow: bool = True) -> str:
    """`path` from the real folder `root`, with links resolved. Refuses whatever leads outside.

    Without `follow`, a final link names itself, though it must still point inside.
    """
    if "\0" in path:
        raise UserError("A path can't hold a NUL character.")
    joined = os.path.join(root, path)
    candidates = [os.path.realpath(joined)]
    if not follow and os.path.islink(joined):
        candidates.append(os.path.join(os.path.realpath(os.path.dirname(joined)), os.path.basename(joined)))
    for real in candidates:
        inside = relative(root, real)
        if inside is None:
            raise UserError(f"{path} leads outside the project. Use a path inside {root}.")
        if sensitive.is_inside_git(inside) or is_our_state(real):
            raise UserError(f"{path} is private to git or to cheap-labor, so no tool may use it.")
    assert inside is not None
    return inside


def is_our_state(real: str) -> bool:
    prefixes = _private_prefixes(state_dirs.state_folder(), os.path.expanduser("~"))
    return f"{real.casefold()}/".startswith(prefixes)


def tunnel_client_folder(home: str) -> str:
    """Where tunnel-client keeps its profiles."""
    return f"{home}/.config/tunnel-client"


def private_folders(home: str) -> tuple[str, ...]:
    """The folders that no tool and no sandbox may show. The state folder is the first."""
    return state_dirs.state_folder(), state_dirs.socket_folder(), tunnel_client_folder(home)


@functools.lru_cache(maxsize=1)
def _private_prefixes(state_folder: str, home: str) -> tuple[str, ...]:
    """`state_folder` is only the cache's key."""
    return tuple(f"{os.path.realpath(folder).casefold()}/" for folder in private_folders(home))


def existing_folder(text: str, start: Path | None = None) -> Path:
    """A folder as a person types it, `~` included, made real."""
    folder = case_folding.real_folder((start or Path()) / os.path.expanduser(text.replace("\0", "")))
    if not folder.is_dir():
        raise UserError(f"{text} is not a folder. Check the path.")
    return folder


def decode_quoted(text: str) -> str:
    """A path as git prints it without `-z`: plain, or in quotes with C escapes."""
    if len(text) < 2 or text[0] != '"' or text[-1] != '"':
        return text
    try:
        return os.fsdecode(os.fsencode(text[1:-1]).decode("unicode_escape").encode("latin-1"))
    except UnicodeError:
        return text
