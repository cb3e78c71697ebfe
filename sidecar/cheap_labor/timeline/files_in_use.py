"""Files that a running program relies on staying as they are, such as a dev server's database."""

import errno
import fcntl
import os

# SQLite keeps a part of a database in these. They are only of use with the version that they belong to.
_COMPANIONS = ("-wal", "-shm", "-journal")


def family(path: str) -> set[str]:
    """The files that must be restored together, or not at all."""
    main = next((path.removesuffix(ending) for ending in _COMPANIONS if path.endswith(ending)), path)
    return {main, *(main + ending for ending in _COMPANIONS)}


def is_locked(path: str) -> bool:
    """Whether another program holds a lock on the file, or on one of its family."""
    return any(map(_has_lock, family(path)))


def _has_lock(path: str) -> bool:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    except OSError:
        return False
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EAGAIN)
    finally:
        os.close(descriptor)
    return False
