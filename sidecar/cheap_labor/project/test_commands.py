"""The commands that run a project's tests, as its own files tell them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.base.errors import UserError

_PACKAGE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
_BY_MARKER = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "gradlew": "./gradlew test",
    "pom.xml": "mvn test",
}
_PYTEST_MARKERS = ("pytest.ini", "conftest.py", "tests/conftest.py")
_PYTEST_MENTIONS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")


def commands_for(folder: Path) -> Iterator[list[str]]:
    """Each command that may run the tests in `folder`, the likeliest first."""
    if (folder / "scripts/test").is_file():
        yield ["./scripts/test"]
    if re.search(r'"test"\s*:', _text(folder / "package.json")):
        manager = next((name for lock, name in _PACKAGE_MANAGERS.items() if (folder / lock).exists()), "npm")
        yield [manager, "run", "test"]
    yield from _python_commands(folder)
    yield from (command.split() for marker, command in _BY_MARKER.items() if (folder / marker).exists())
    if re.search(r"^test\s*:", _text(folder / "Makefile"), re.MULTILINE):
        yield ["make", "test"]


def _python_commands(folder: Path) -> Iterator[list[str]]:
    own = (str(folder / name / "bin/python") for name in (".venv", "venv"))
    python = next(filter(os.path.exists, own), "python3")
    is_configured = any((folder / name).exists() for name in _PYTEST_MARKERS)
    if is_configured or any("pytest" in _text(folder / name) for name in _PYTEST_MENTIONS):
        yield [python, "-m", "pytest"]
    elif any(folder.glob("test*.py")) or any(folder.glob("test*/__init__.py")):
        yield [python, "-m", "unittest"]


def _text(file: Path) -> str:
    with suppress(OSError, UserError):
        return files.read_regular(file, 1 << 20).decode(errors="replace")
    return ""
