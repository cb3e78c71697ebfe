"""The git gateway: every git process starts here."""

import functools
import os
import subprocess
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cheap_labor.base import environment, files
from cheap_labor.base.errors import UserError
from cheap_labor.git.process import communicate, started

DEFAULT_TIMEOUT = 30.0
LONG_TIMEOUT = 1800.0  # for reading a whole history

# Git sets these for its hooks. Left in place, they would point every call at one repository.
_LOCATING_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS"),
    *("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
)
_ENVIRONMENT = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
_IN_ENGLISH = {"LANGUAGE": "C", "LC_ALL": "C"}  # some of git's messages are looked for
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_FORMAT = ("core.quotePath=false", "color.ui=never", "gc.auto=0", "maintenance.auto=false")
_NO_PROGRAMS = (
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "log.showSignature=false",
    "diff.autoRefreshIndex=false",
)
# Git then streams a large file, or calls it binary, and doesn't load it.
_LARGE_IS_BINARY = "core.bigFileThreshold=20m"
_COMPARING = ("diff", "diff-tree", "status")
_FILTER_KEYS = r"^filter\..*\.(clean|smudge|process)$"
_LFS_FILTERS = {"git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process"}

# For any command that prints a diff: no repository-named program runs, and the format is git's own.
PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/")


class GitError(UserError):
    """Git failed, or took too long. `is_silent` if it failed without a word, as on finding no match."""

    is_silent = False


def find_root(folder: Path) -> Path | None:
    """The top of the work tree that holds `folder`. A submodule or linked worktree is its own."""
    above = str(folder)  # as text, since the hook asks about hundreds of folders
    while not _is_top(f"{above}/.git"):
        if above == os.path.dirname(above):
            return None
        above = os.path.dirname(above)
    return Path(above)


def _is_top(marker: str) -> bool:
    return os.path.exists(marker + "/HEAD") or os.path.isfile(marker)


def create_repository(folder: Path) -> None:
    Git(folder).run("init", "--quiet", trusted=True)


def split_paths(output: bytes) -> list[str]:
    """The fields of `-z` output. Bytes that aren't UTF-8 survive as surrogates."""
    return os.fsdecode(output).split("\0")[:-1]


def join_paths(paths: Collection[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


class Git:
    """Runs git in one folder. Unless a call is `trusted`, nothing that the repository names runs."""

    def __init__(self, folder: Path, env: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self._env = {**_IN_ENGLISH, **_ENVIRONMENT, **(env or {})}
        self._filters: tuple[files.Signature | None, dict[str, str]] | None = None

    @functools.cached_property
    def directories(self) -> tuple[Path, Path]:
        """This work tree's git directory, and the one that it shares with linked worktrees."""
        own, common = self.plain("rev-parse", "--absolute-git-dir", "--git-common-dir").splitlines()
        return Path(own), (self.folder / common).resolve()

    def run(
        self,
        *args: str,
        stdin: bytes | None = None,
        ok: Collection[int] = (0,),
        timeout: float = DEFAULT_TIMEOUT,
        env: Mapping[str, str] | None = None,
        trusted: bool = False,
        largest: int | None = None,
    ) -> bytes:
        """Git's output. `trusted` is for the user's own commits, with their hooks and filters.

        Past `largest` bytes, git is ended and `OutputTooLarge` is raised.
        """
        extra = environment.for_programs() if trusted else self._guarded_environment()
        return self._finish(args, {**extra, **(env or {})}, stdin, ok, timeout, trusted, largest)

    def text(self, *args: str, ok: Collection[int] = (0,)) -> str:
        return os.fsdecode(self.run(*args, ok=ok)).strip()

    def paths(self, *args: str, ok: Collection[int] = (0,)) -> list[str]:
        return split_paths(self.run(*args, ok=ok))

    def ignored(self) -> list[str]:
        """What git ignores in this folder, from the work tree's top. An ignored folder isn't entered."""
        flags = ("--porcelain=v2", "-z", "--no-renames", "--ignored=matching", "--ignore-submodules=all")
        records = self.paths("status", *flags, "-uall", "--", ".")
        return [record[2:] for record in records if record[0] == "!"]

    def ignored_among(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that git ignores. It walks its whole index for each, so ask about few."""
        # `./` keeps a name that starts with a colon from being read as pathspec magic.
        request, literal = join_paths([f"./{path}" for path in paths]), {"GIT_LITERAL_PATHSPECS": "0"}
        answer = self.run("check-ignore", "-z", "--stdin", stdin=request, ok=(0, 1, 128), env=literal)
        return {path[2:] for path in split_paths(answer)}

    def commit_id(self, revision: str) -> str | None:
        if ".." in revision or revision.startswith("^"):  # a range
            return None
        verify = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return self.text(*verify, ok=(0, 1)) or None

    def blobs(self, names: Collection[str]) -> list[bytes | None]:
        """The contents of objects named by id or as `REV:path`; None for any that isn't a blob."""
        if any("\n" in name for name in names):
            return [self.run("cat-file", "blob", name, ok=(0, 128)) or None for name in names]
        if not names:
            return []
        request = os.fsencode("".join(f"{name}\n" for name in names))
        return list(_parse_blobs(self.run("cat-file", "--batch", stdin=request)))

    @contextmanager
    def stream(self, *args: str, stdin: bool = False) -> Iterator[subprocess.Popen[bytes]]:
        """A running git, for output too large to hold. It ends with the block."""
        with self._start(args, self._guarded_environment(), stdin, trusted=False) as process:
            yield process

    def blanked_filter_names(self) -> set[str]:
        """The repository's own filters, which don't run."""
        variables = self._guarded_environment()
        keys = (value for name, value in variables.items() if name.startswith("GIT_CONFIG_KEY_"))
        return {key.removeprefix("filter.").rpartition(".")[0] for key in keys}

    def plain(self, *args: str, ok: Collection[int] = (0,)) -> str:
        """For a command that runs no filter, and so needs nothing known about the repository."""
        return os.fsdecode(self._finish(args, _OFFLINE, None, ok, DEFAULT_TIMEOUT, trusted=False))

    def _guarded_environment(self) -> dict[str, str]:
        """The variables for a call that isn't trusted. They are found again when the config changes."""
        seen = files.signature(self.directories[1] / "config")
        if self._filters is None or self._filters[0] != seen:
            self._filters = seen, {**_OFFLINE, **_as_variables(self._blanked_filters())}
        return self._filters[1]

    def _blanked_filters(self) -> dict[str, str]:
        """Settings that turn off the repository's own filters, which even `git status` would run."""
        listing = self.plain("config", "-z", "--show-scope", "--get-regexp", _FILTER_KEYS, ok=(0, 1))
        fields = listing.split("\0")
        blanked = {}
        for scope, entry in zip(fields[::2], fields[1::2], strict=False):
            key, _, command = entry.partition("\n")
            if scope in ("local", "worktree") and command not in _LFS_FILTERS:
                blanked[key] = ""
                blanked[key.rpartition(".")[0] + ".required"] = "false"
        return blanked

    def _finish(
        self,
        args: tuple[str, ...],
        env: Mapping[str, str],
        stdin: bytes | None,
        ok: Collection[int],
        timeout: float,
        trusted: bool,
        largest: int | None = None,
    ) -> bytes:
        with self._start(args, env, stdin is not None, trusted) as process:
            try:
                output, errors = communicate(process, stdin or b"", timeout, largest)
            except TimeoutError as error:
                raise GitError(
                    f"`git {args[0]}` took more than {timeout:g} s. Ask for less at a time."
                ) from error
        if process.returncode in ok:
            return output
        reason = (errors or output).decode(errors="replace").strip()[-2000:]
        if "promisor remote" in reason:
            reason = "this partial clone lacks that content, and cheap-labor never fetches. Use a full clone."
        failure = GitError(f"`git {args[0]}` failed in {self.folder}: {reason}")
        failure.is_silent = not reason
        raise failure

    @contextmanager
    def _start(
        self, args: tuple[str, ...], env: Mapping[str, str], stdin: bool, trusted: bool
    ) -> Iterator[subprocess.Popen[bytes]]:
        settings: tuple[str, ...] = _FORMAT if trusted else _FORMAT + _NO_PROGRAMS
        if args[0] in _COMPARING:
            settings += (_LARGE_IS_BINARY,)
        command = ["git", "-C", str(self.folder)]
        for setting in settings:
            command += ["-c", setting]
        variables = {**_inherited_variables(), **environment.for_git(), **self._env, **env}
        with ExitStack() as stack:
            try:
                process = stack.enter_context(started([*command, *args], variables, stdin))
            except FileNotFoundError as error:
                raise GitError("git is not on the PATH. Install git 2.31 or newer.") from error
            except ValueError as error:
                raise GitError(
                    "A path or revision holds a character that git can't take. Retype it."
                ) from error
            yield process


def _inherited_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCATING_VARIABLES}


def _as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    """Git settings as environment variables. Unlike `-c`, these can take a key that holds `=`."""
    if not settings:
        return {}
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
    return variables


def _parse_blobs(output: bytes) -> Iterator[bytes | None]:
    """Each answer of `cat-file --batch`: a line that ends in a type and a size, and then the content."""
    position = 0
    while position < len(output):
        end = output.index(b"\n", position)
        *_, kind, size = output[position:end].split(b" ")
        position = end + 1
        if not size.isdigit():  # the line says that there is no such object
            yield None
            continue
        yield output[position : position + int(size)] if kind == b"blob" else None
        position += int(size) + 1
