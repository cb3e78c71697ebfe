"""Keeps `git diff` and `git status` working in a sandbox that hides a file which git tracks.

Git can't read such a file, so it takes it for modified and then fails to hash it. A script named `git`
gives these commands a copy of the index in which the file is assumed unchanged.
"""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import environment, files, paths
from cheap_labor.git.commit import tracked_among
from cheap_labor.git.gateway import Git, GitError, find_root

_CS_DARWIN_USER_TEMP_DIR = 65537
# Codex runs git for itself too, outside the sandbox. There the file is readable, and nothing is done.
_SCRIPT = """\
#!/bin/sh
git={git} top={top} index={index}
compares_the_project() (
    while :; do
        case $1 in
            -C) cd "$2" && shift 2 || exit ;;
            -c) shift 2 || exit ;;
            -P | --no-pager | --no-optional-locks | --literal-pathspecs) shift ;;
            status | diff | diff-files | diff-index | describe) break ;;
            *) exit 1 ;;
        esac
    done
    [ -z "$GIT_DIR$GIT_INDEX_FILE" ] && [ "$("$git" rev-parse --show-toplevel)" = "$top" ]
)
if cat "$top"/{first} >/dev/null 2>&1 || ! compares_the_project "$@" 2>/dev/null; then
    exec "$git" "$@"
fi
copy=$(mktemp "${{TMPDIR:-/tmp}}/index.XXXXXX") && cp -p "$index" "$copy" || exec "$git" "$@"
trap 'rm -f "$copy"' EXIT
export GIT_INDEX_FILE="$copy"
"$git" -C "$top" -c core.splitIndex=false update-index --assume-unchanged -- {names} 2>/dev/null
"$git" "$@"
"""


class GitShim:
    """Its folder is none that a sandbox can write, as it goes on the PATH of Codex itself."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder: str | None = None
        self._git: Git | None = None
        self._known: tuple[object, list[str]] = (None, [])
        self._script = ""

    def folders(self, hidden: Iterable[str]) -> list[str]:
        """What to put first on the sandbox's PATH: nothing, unless git tracks a `hidden` file."""
        top = find_root(self._root)
        names = [name for path in hidden if top and (name := paths.relative(top, path))]
        if top and names:
            if self._git is None or self._git.folder != top:
                self._git = Git(top)
            with suppress(GitError):  # then git in the sandbox says what is wrong with the repository
                if tracked := self._tracked(self._git, names):
                    return [self._install(_script(self._git, tracked))]
        return []

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _tracked(self, git: Git, names: list[str]) -> list[str]:
        key = names, files.signature(_index(git))
        if self._known[0] != key:
            self._known = key, tracked_among(git, names)
        return self._known[1]

    def _install(self, script: str) -> str:
        if self._folder is None or not os.path.exists(f"{self._folder}/git"):
            self._folder = os.path.realpath(
                tempfile.mkdtemp(prefix="cheap-labor-git-", dir=_temporary_folder())
            )
            self._script = ""
        if script != self._script:
            files.write_atomically(Path(self._folder, "git"), os.fsencode(script), 0o700)
            self._script = script
        return self._folder


def _temporary_folder() -> str | None:
    """On macOS every sandbox can write /tmp."""
    return os.confstr(_CS_DARWIN_USER_TEMP_DIR) if sys.platform == "darwin" else "/tmp"


def _index(git: Git) -> Path:
    return git.directories[0] / "index"


def _script(git: Git, tracked: list[str]) -> str:
    return _SCRIPT.format(
        git=shlex.quote(environment.find_program("git") or "/usr/bin/git"),
        top=shlex.quote(str(git.folder)),
        index=shlex.quote(str(_index(git))),
        first=shlex.quote(tracked[0]),
        names=shlex.join(tracked),
    )
