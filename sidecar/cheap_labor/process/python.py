"""The command line that runs one of our modules as a process."""

import sys


def module_command(module: str, *arguments: str) -> list[str]:
    # -P keeps the working folder, which may be anybody's repository, out of the import path.
    return [sys.executable, "-P", "-m", module, *arguments]
