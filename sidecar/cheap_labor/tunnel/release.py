"""tunnel-client's latest release: the program for this machine, checked against its published sum."""

import hashlib
import io
import platform
import re
import sys
import zipfile

import httpx2

from cheap_labor.base.errors import UserError

_PROCESSORS = {"x86_64": "amd64", "amd64": "amd64", "aarch64": "arm64", "arm64": "arm64"}
_LARGEST = 300 << 20
_BY_HAND = "Try again, or put the program on the PATH yourself."


def download(name: str, releases: str) -> bytes:
    """The program `name`, from the GitHub releases at the URL `releases`."""
    system = f"{sys.platform}-{_PROCESSORS.get(platform.machine().lower(), platform.machine())}"
    sums = _fetch(f"{releases}/latest/download/SHA256SUMS.txt").decode(errors="replace")
    entry = re.search(rf"(?m)^([0-9a-f]{{64}}) [ *]({name}-(v\d[\w.-]*)-{re.escape(system)}\.zip)\s*$", sums)
    if entry is None:
        raise UserError(f"The latest release of {name} has no build for {system}. See {releases}.")
    published, asset, version = entry.groups()
    archive = _fetch(f"{releases}/download/{version}/{asset}")
    if hashlib.sha256(archive).hexdigest() != published:
        raise UserError(f"{asset} doesn't match its published SHA-256 sum, so it was discarded. Try again.")
    try:
        return zipfile.ZipFile(io.BytesIO(archive)).read(name)
    except (zipfile.BadZipFile, KeyError) as error:
        raise UserError(f"{asset} holds no {name}. {_BY_HAND}") from error


def _fetch(url: str) -> bytes:
    """Downloads with httpx2, which trusts the system's certificates. On macOS urllib may have none."""
    content = bytearray()
    try:
        with httpx2.stream("GET", url, follow_redirects=True, timeout=60) as response:
            if not response.is_success:
                raise UserError(f"{url} answered with HTTP {response.status_code}. {_BY_HAND}")
            for piece in response.iter_bytes():
                content += piece
                if len(content) > _LARGEST:
                    raise UserError(f"{url} is over the limit of {_LARGEST >> 20} MB. {_BY_HAND}")
    except (httpx2.HTTPError, OSError, ImportError) as error:
        raise UserError(f"{url} can't be fetched ({error}). {_BY_HAND}") from error
    return bytes(content)
