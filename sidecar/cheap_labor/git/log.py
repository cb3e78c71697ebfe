"""`git log`: commits, and the files that they changed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cheap_labor.git.gateway import LONG_TIMEOUT, Git, GitError, split_paths

_FIELDS = ("%H", "%h", "%ct", "%as", "%an", "%s")
_EXACTLY_THESE = ("--no-walk=unsorted", "--stdin")
_WITH_FILES = (
    *("log", *_EXACTLY_THESE, "-z", "--root", "--name-status", "-l1000", "--encoding=UTF-8"),
    *("--no-ext-diff", "--no-textconv", "--format=%H %ct %an%n%s"),
)


class Commit(NamedTuple):
    """`time` is when it was committed, in seconds, and `day` when it was written, as 2026-01-31."""

    id: str
    short_id: str
    time: int | None
    day: str
    author: str
    subject: str


class CommitFiles(NamedTuple):
    """What one commit did. `statuses` has git's letter for each of `paths`.

    Ids and paths stay bytes, since a whole history is read this way.
    """

    id: bytes
    time: int
    author: str
    subject: str
    statuses: bytes
    paths: list[bytes]
    renames: list[tuple[bytes, bytes]]


def recent_commits(git: Git, count: int, path: str = "") -> list[Commit]:
    """The latest commits, newest first. With `path`, only those that changed it."""
    paths = [path] if path else []
    return _commits(git, f"--max-count={count}", "--", *paths)


def commits_between(git: Git, old: str | None, new: str, count: int) -> list[Commit]:
    """The latest commits that `new` has and `old` lacks."""
    return _commits(git, f"--max-count={count}", f"{old}..{new}" if old else new, "--")


def message_of(git: Git, commit: str) -> str:
    return git.text("log", "--max-count=1", "--format=%B", commit, "--")


def non_merge_commits(git: Git, count: int, path: str, *, with_roots: bool) -> list[Commit]:
    """The latest commits that changed `path` themselves. A root is a commit that has no parent."""
    fewest_parents = 0 if with_roots else 1
    return _commits(git, "--no-merges", f"--min-parents={fewest_parents}", f"--max-count={count}", "--", path)


def commits_named(git: Git, ids: Sequence[str]) -> list[Commit]:
    """These commits, in this order."""
    if not ids:
        return []
    return _commits(git, *_EXACTLY_THESE, stdin="".join(f"{each}\n" for each in ids).encode())


def paths_committed_since(git: Git, old: str, new: str, since: float) -> list[str]:
    """What the first-parent commits from `old` to `new` changed, less merges and any made before `since`."""
    chosen = (f"--since=@{int(since)}", "--first-parent", "--no-merges", f"{old}..{new}")
    return git.paths("log", "-z", "--format=", "--name-only", "--no-renames", *chosen)


def files_of_commits(git: Git, ids: Sequence[bytes]) -> Iterator[CommitFiles]:
    """Git runs at once, and its output is parsed only as the result is read."""
    if not ids:
        return iter(())
    request = b"\n".join(ids) + b"\n"
    try:
        output = git.run(*_WITH_FILES, "-M50%", stdin=request, timeout=LONG_TIMEOUT)
    except GitError:
        # A partial clone lacks old contents. Exact renames can be seen without them.
        output = git.run(*_WITH_FILES, "-M100%", stdin=request, timeout=LONG_TIMEOUT)
    return _parse_files(output)


def _commits(git: Git, *args: str, stdin: bytes | None = None) -> list[Commit]:
    fields = split_paths(git.run("log", "-z", f"--format={'%x00'.join(_FIELDS)}", *args, stdin=stdin))
    commits = []
    for start in range(0, len(fields), len(_FIELDS)):
        commit, short_id, time, day, author, subject = fields[start : start + len(_FIELDS)]
        commits.append(Commit(commit, short_id, int(time) if time else None, day, author, subject))
    return commits


def _parse_files(output: bytes) -> Iterator[CommitFiles]:
    fields = iter(output.split(b"\0"))
    field = next(fields)
    while field:
        header, _, subject = field.partition(b"\n")
        commit, time, author = header.split(b" ", 2)
        statuses, paths, renames = bytearray(), [], []
        field = next(fields, b"").lstrip(b"\n")
        while 0 < len(field) <= len("R100"):  # anything longer is the next commit's header
            path = next(fields)
            if field.startswith(b"R"):
                old, path = path, next(fields)
                renames.append((old, path))
            statuses.append(field[0])
            paths.append(path)
            field = next(fields)
        words = author.decode(errors="replace"), subject.decode(errors="replace")
        yield CommitFiles(commit, int(time or 0), *words, bytes(statuses), paths, renames)
