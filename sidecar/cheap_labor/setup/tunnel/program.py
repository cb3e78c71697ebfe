"""Finding tunnel-client, or getting it from its makers. PyPI's package of that name is unrelated."""

import hashlib
import http.client
import io
import os
import platform
import re
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

from cheap_labor.base import environment, files, places, storage
from cheap_labor.base.errors import UserError

NAME = "tunnel-client"
RELEASES = "https://github.com/openai/tunnel-client/releases"
FORMULA = "openai/tools/tunnel-client"
MISSING = f"{NAME} is not installed. `cheap-labor tunnel setup --install` gets it."

_PROCESSORS = {"x86_64": "amd64", "amd64": "amd64", "aarch64": "arm64", "arm64": "arm64"}
_LARGEST = 300 << 20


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
        _download()
    return str(find())


def _download() -> None:
    system = f"{sys.platform}-{_PROCESSORS.get(platform.machine().lower(), platform.machine())}"
    sums = _fetch(f"{RELEASES}/latest/download/SHA256SUMS.txt").decode(errors="replace")
    entry = re.search(rf"(?m)^([0-9a-f]{{64}}) [ *]({NAME}-(v\d[\w.-]*)-{re.escape(system)}\.zip)\s*$", sums)
    if entry is None:
        raise UserError(f"The latest release of {NAME} has no build for {system}. See {RELEASES}.")
    published, name, version = entry.groups()
    archive = _fetch(f"{RELEASES}/download/{version}/{name}")
    if hashlib.sha256(archive).hexdigest() != published:
        raise UserError(f"{name} doesn't match its published SHA-256 sum, so it was discarded. Try again.")
    try:
        content = zipfile.ZipFile(io.BytesIO(archive)).read(NAME)
    except (zipfile.BadZipFile, KeyError) as error:
        raise UserError(f"{name} holds no {NAME}. Put it on the PATH yourself, from {RELEASES}.") from error
    places.make_folders()
    files.write_atomically(_download_place(), content, 0o700)


def _fetch(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            content: bytes = response.read(_LARGEST + 1)
    except (OSError, http.client.HTTPException) as error:
        raise UserError(f"{url} can't be fetched ({error}). Try again, or put {NAME} on the PATH.") from error
    if len(content) > _LARGEST:
        raise UserError(f"{url} is over the limit of {_LARGEST >> 20} MB. Put {NAME} on the PATH yourself.")
    return content


def _download_place() -> Path:
    return storage.state_path("bin", NAME)
