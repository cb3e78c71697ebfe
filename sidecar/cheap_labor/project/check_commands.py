"""The commands that run a project's tests and linters, as its own files tell them."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.base.errors import UserError

_LARGEST = 1 << 20
_PACKAGE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
_BY_MARKER = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "gradlew": "./gradlew test",
    "pom.xml": "mvn test",
    "Package.swift": "swift test",
    "mix.exs": "mix test",
    "deno.json": "deno test",
    ".rspec": "bundle exec rspec",
    "phpunit.xml.dist": "vendor/bin/phpunit",
    "build/CTestTestfile.cmake": "ctest --test-dir build",
    "build/meson-info": "meson test -C build",
}
_LINTERS_BY_MARKER = {
    "Cargo.toml": "cargo clippy",
    "go.mod": "go vet ./...",
    "deno.json": "deno lint",
    ".rubocop.yml": "bundle exec rubocop",
}
_LINT_SCRIPTS = ("lint", "typecheck", "type-check", "check")
# Each Python linter's command, and the files that are its own settings.
_PYTHON_LINTERS = {
    "ruff": ("ruff check", ("ruff.toml", ".ruff.toml")),
    "mypy": ("mypy .", ("mypy.ini", ".mypy.ini")),
    "flake8": ("flake8", (".flake8",)),
}
_PYTEST_MARKERS = ("pytest.ini", "conftest.py", "tests/conftest.py")
_PYTEST_MENTIONS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")


def for_tests(folder: Path) -> Iterator[list[str]]:
    """Each command that may run the tests in `folder`, the likeliest first."""
    yield from _own_scripts(folder, ("test",))
    yield from _python_tests(folder)
    yield from _by_marker(folder, _BY_MARKER)
    if any(folder.glob("*.sln")):
        yield ["dotnet", "test"]
    yield from _make_targets(folder, ("test", "check"))


def for_linting(folder: Path) -> Iterator[list[str]]:
    """Linters and type checkers, the project's own scripts first."""
    yield from _own_scripts(folder, _LINT_SCRIPTS)
    yield from _make_targets(folder, ("lint",))
    settings = "\n".join(_text(folder / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    for name, (command, own_files) in _PYTHON_LINTERS.items():
        has_section = re.search(rf"^\[(tool\.)?{name}\b", settings, re.MULTILINE)
        if has_section or any((folder / each).exists() for each in own_files):
            yield command.split()
    if (folder / "tsconfig.json").exists():
        yield ["npx", "tsc", "--noEmit"]
    yield from _by_marker(folder, _LINTERS_BY_MARKER)


def _own_scripts(folder: Path, names: tuple[str, ...]) -> Iterator[list[str]]:
    """Those in `scripts/`, and in package.json."""
    yield from ([f"./scripts/{name}"] for name in names if (folder / "scripts" / name).is_file())
    manager = next((name for lock, name in _PACKAGE_MANAGERS.items() if (folder / lock).exists()), "npm")
    with suppress(OSError, UserError, ValueError, LookupError, TypeError, RecursionError):
        scripts = json.loads(files.read_regular(folder / "package.json", _LARGEST))["scripts"]
        yield from ([manager, "run", name] for name in names if name in scripts)


def _by_marker(folder: Path, commands: dict[str, str]) -> Iterator[list[str]]:
    return (command.split() for marker, command in commands.items() if (folder / marker).exists())


def _make_targets(folder: Path, names: tuple[str, ...]) -> Iterator[list[str]]:
    makefile = _text(folder / "Makefile")
    return (["make", name] for name in names if re.search(rf"^{name}\s*:(?!=)", makefile, re.MULTILINE))


def _python_tests(folder: Path) -> Iterator[list[str]]:
    own = (str(folder / name / "bin/python") for name in (".venv", "venv"))
    python = next(filter(os.path.exists, own), "python3")
    is_configured = any((folder / name).exists() for name in _PYTEST_MARKERS)
    if is_configured or any("pytest" in _text(folder / name) for name in _PYTEST_MENTIONS):
        yield [python, "-m", "pytest"]
    elif any(folder.glob("test*.py")) or any(folder.glob("test*/__init__.py")):
        yield [python, "-m", "unittest"]


def _text(file: Path) -> str:
    with suppress(OSError, UserError):
        return files.read_regular(file, _LARGEST).decode("utf-8-sig", errors="replace")
    return ""
