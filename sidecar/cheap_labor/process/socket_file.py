"""Tells whether the socket file that a daemon bound is still the one at its path."""

import os

Identity = tuple[int, int]


def identity_of(path: str) -> Identity | None:
    """An inode's number may be given to a later socket, so its time counts too."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def is_still_there(path: str, identity: Identity | None) -> bool:
    return identity is not None and identity_of(path) == identity
