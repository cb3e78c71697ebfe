"""Which git is installed."""

import os
from pathlib import Path

from cheap_labor.git.gateway import Git


def installed_version() -> str:
    """As git prints it, such as "git version 2.43.0"."""
    return os.fsdecode(Git(Path("/")).run("version", trusted=True)).strip()
