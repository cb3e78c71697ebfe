"""A file system that ignores case and keeps it, as macOS's does: a FUSE view of another folder."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from cheap_labor.base.case_folding import folded
from tests.support.doors import eventually

_STAT_FIELDS = ("st_mode", "st_nlink", "st_size", "st_uid", "st_gid", "st_ino")


@contextmanager
def caseless_folder(home):
    backing, mount = home / "backing", home / "caseless"
    backing.mkdir()
    if (home / "BACKING").exists():
        yield backing
        return
    mount.mkdir()
    with subprocess.Popen([sys.executable, "-m", __name__, backing, mount]) as server:
        try:
            eventually(lambda: os.path.ismount(mount) or server.poll() is not None)
            if not os.path.ismount(mount):
                pytest.skip("FUSE can't be mounted here")
            yield mount
        finally:
            server.terminate()


def serve(backing, mount):
    import mfusepy

    def real(path):
        place = backing
        for name in filter(None, path.split("/")):
            names = os.listdir(place) if os.path.isdir(place) else []
            place += "/" + next((each for each in names if folded(each) == folded(name)), name)
        return place

    def on_path(function):
        return lambda _, path, *rest: function(real(path), *rest)

    class View(mfusepy.Operations):
        use_ns = True
        readlink, mkdir, rmdir, unlink, chmod, open = map(
            on_path, (os.readlink, os.mkdir, os.rmdir, os.unlink, os.chmod, os.open)
        )

        def getattr(self, path, handle=None):
            status = os.lstat(real(path))
            times = {name: getattr(status, f"{name}_ns") for name in ("st_atime", "st_mtime", "st_ctime")}
            return times | {name: getattr(status, name) for name in _STAT_FIELDS}

        def readdir(self, path, handle):
            return [(name, self.getattr(f"{path}/{name}"), 0) for name in os.listdir(real(path))]

        def rename(self, old, new):
            source, target = real(old), real(new)
            respelled = os.path.join(os.path.dirname(target), os.path.basename(new))
            os.rename(source, respelled if source == target else target)

        def utimens(self, path, times=None):
            os.utime(real(path), **{"ns": times} if times else {})

        def truncate(self, path, length, handle=None):
            os.truncate(real(path), length)

        def create(self, path, mode, flags):
            return os.open(real(path), flags, mode)

        def read(self, path, size, offset, handle):
            return os.pread(handle, size, offset)

        def write(self, path, data, offset, handle):
            return os.pwrite(handle, data, offset)

        def release(self, path, handle):
            os.close(handle)

    never_cached = dict.fromkeys(("entry_timeout", "attr_timeout", "negative_timeout"), 0)
    mfusepy.FUSE(View(), mount, foreground=True, use_ino=True, **never_cached)


if __name__ == "__main__":
    serve(*sys.argv[1:])
