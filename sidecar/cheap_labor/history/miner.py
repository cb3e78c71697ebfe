"""Mines history in a process of its own, which takes neither the sidecar's time nor its memory.

Arguments: ROOT HEAD [CACHE]. It prints a line for each step of progress, then an empty line and its
result. Its standard input is a lifeline, so it never outlives its parent.
"""

import gc
import os
import sys
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import errors, files, state_dirs
from cheap_labor.git.gateway import Git
from cheap_labor.history import gitlog
from cheap_labor.history.cache import HistoryCache
from cheap_labor.process import lifeline


def mine(git: Git, head: str, cache: Path | None) -> bytes:
    known = HistoryCache.from_file(cache).towards(git, head)
    learned, _ = known.caught_up(
        git, head, gitlog.read_tree(git, head), lambda share: print(share, flush=True)
    )
    content = learned.to_bytes()
    if cache:
        # Without a cache, as in a read-only home, the next start is only slower.
        with suppress(OSError):
            state_dirs.make_folders()
            files.write_atomically(cache, content, 0o600)
    return content


def main(root: str, head: str, cache: str | None = None) -> None:
    lifeline.exit_with_parent()
    gc.disable()  # it would scan every commit read so far, again and again
    try:
        content = mine(Git(Path(root)), head, Path(cache) if cache else None)
    except Exception as error:
        sys.stdout.buffer.write(b"\n" + os.fsencode(errors.explain(error)))
        sys.exit(1)
    sys.stdout.buffer.write(b"\n" + content)


if __name__ == "__main__":
    main(*sys.argv[1:])
