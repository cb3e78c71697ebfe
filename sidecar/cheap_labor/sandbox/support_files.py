"""The files that we make for a sandbox, in a temporary folder that no sandbox can write."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from cheap_labor.base import files

_CS_DARWIN_USER_TEMP_DIR = 65537


class SupportFiles:
    """A file's path follows from its content, so a command that is running keeps the files it began with."""

    def __init__(self) -> None:
        self._folder: str | None = None

    def put(self, name: str, content: bytes, mode: int = 0o600) -> str:
        """The path of such a file, alone in its folder."""
        if self._folder is None or not os.path.isdir(self._folder):
            made = tempfile.mkdtemp(prefix="cheap-labor-support-", dir=_temporary_folder())
            self._folder = os.path.realpath(made)
        path = Path(self._folder, files.digest_of(name.encode() + content)[:16], name)
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            files.write_new(path, [content], mode, durable=False)
        return str(path)

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


def _temporary_folder() -> str | None:
    """On macOS every sandbox can write /tmp."""
    return os.confstr(_CS_DARWIN_USER_TEMP_DIR) if sys.platform == "darwin" else "/tmp"
