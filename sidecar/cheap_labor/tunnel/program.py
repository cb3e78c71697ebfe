"""Finding tunnel-client, or getting it from its makers. PyPI's package of that name is unrelated."""

import os
import subprocess
from pathlib import Path

from cheap_labor.base import environment, files, state_dirs, storage
from cheap_labor.base.errors import UserError

NAME = "tunnel-client"
RELEASES = "https://github.com/openai/tunnel-client/releases"
FORMULA = "openai/tools/tunnel-client"
MISSING = f"{NAME} is not installed. `cheap-labor tunnel setup --install` gets it."


def find() -> str | None:
    downloaded = _download_place()
    return environment.find_program(NAME) or (str(downloaded) if os.access(downloaded, os.X_OK) else None)


def source() -> str:
    """Where `install` would get it."""
    return f"Homebrew ({FORMULA})" if environment.find_program("brew") else RELEASES


def install() -> str:
    if brew := environment.find_program("brew"):
        failed = subprocess.run([brew, "install", FORMULA]).returncode
        if failed or find() is None:
            raise UserError(f"Homebrew didn't install {NAME}. Put it on the PATH yourself, from {RELEASES}.")
    else:
        from cheap_labor.tunnel import release  # slow to import, and needed once

        state_dirs.make_folders()
        files.write_atomically(_download_place(), release.download(NAME, RELEASES), 0o700)
    return str(find())


def _download_place() -> Path:
    return storage.state_path("bin", NAME)
