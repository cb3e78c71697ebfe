"""The folders outside a project that its compilers, interpreters and their packages live in.

Only parts that hold programs are named, since logins are kept next to them (`~/.cargo/credentials.toml`).
"""

import glob
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from cheap_labor.base import files, paths
from cheap_labor.base.errors import UserError

# Codex's sandbox shows these by itself.
SYSTEM = (
    ("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/usr/share", "/bin", "/sbin", "/etc", "/System")
    if sys.platform == "darwin"
    else ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/nix/store")
)
# On macOS, /usr/bin/git, python3, cc and java only lead to these.
_OF_MACOS = (
    *("/Library/Developer/CommandLineTools", "/Applications/Xcode.app"),
    *("/Library/Frameworks/Python.framework", "/Library/Java/JavaVirtualMachines"),
)
# Version managers, whose shims need the whole folder.
_MANAGERS = (".pyenv", ".nvm", ".rbenv", ".rvm", ".nodenv", ".goenv", ".asdf", ".volta", ".sdkman", ".ghcup")
_MANAGER_VARIABLES = ("PYENV_ROOT", "NVM_DIR", "GOROOT", "JAVA_HOME")
_PARTS_OF_A_PREFIX = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg", "conda-meta")
_HOMEBREW = ("Cellar", "opt", "share", "Frameworks", "etc/openssl@3", "etc/ca-certificates")
_IN_HOME = (".m2/repository", ".tool-versions", ".python-version", ".config/git/ignore", ".local/pipx/venvs")
_IN_DATA = ("uv/python", "uv/tools", "pipx/venvs", "mise/installs", "fnm", "pnpm", "virtualenvs")
_IN_CACHE = {"POETRY_VIRTUALENVS_PATH": "pypoetry/virtualenvs", "COREPACK_HOME": "node/corepack"}
_IN_CARGO = ("bin", "registry", "git")
_VENVS = (".venv", "venv", "env")


def project_programs(root: Path, cwd: Path) -> list[str]:
    """The project's own `bin` folders, nearest to `cwd` first."""
    above = [folder for folder in (cwd, *cwd.parents) if folder.is_relative_to(root)]
    names = [*(f"{venv}/bin" for venv in _VENVS), "node_modules/.bin"]
    return [found for folder in above for name in names if os.path.isdir(found := f"{folder}/{name}")]


def of_user(variables: Mapping[str, str]) -> set[str]:
    home = variables["HOME"]
    data = variables.get("XDG_DATA_HOME", f"{home}/.local/share")
    cargo = variables.get("CARGO_HOME", f"{home}/.cargo")
    return {
        *(part for folder in variables["PATH"].split(os.pathsep) for part in _around(folder)),
        *(variables[name] for name in _MANAGER_VARIABLES if name in variables),
        *(f"{home}/{name}" for name in _IN_HOME),
        *(f"{data}/{name}" for name in _IN_DATA),
        *in_cache(variables).values(),
        *_OF_MACOS,
        *(f"{cargo}/{name}" for name in _IN_CARGO),
        variables.get("RUSTUP_HOME", f"{home}/.rustup"),
        variables.get("GOPATH", f"{home}/go") + "/pkg/mod",
    }


def in_cache(variables: Mapping[str, str]) -> dict[str, str]:
    """The sandbox has a cache folder of its own. These variables lead tools back to what they installed."""
    cache = variables.get("XDG_CACHE_HOME", f"{variables['HOME']}/.cache")
    return {name: path for name, below in _IN_CACHE.items() if os.path.isdir(path := f"{cache}/{below}")}


def of_codex(program: str) -> set[str]:
    """Codex starts its own binary inside the sandbox. npm keeps that in a package beside the launcher."""
    real = Path(os.path.realpath(program))
    if scope := next((folder for folder in real.parents if folder.name == "@openai"), None):
        store = next((folder for folder in scope.parents if folder.name == ".pnpm"), None)
        return {str(store or scope)}
    package = real.parent.parent
    return {str(package if (package / "codex-package.json").exists() else real)}


def of_venv(venv: Path) -> set[str]:
    """The Python that a venv was made from. A model can edit pyvenv.cfg, so it must name a real one."""
    try:
        lines = os.fsdecode(files.read_regular(venv / "pyvenv.cfg", 1 << 16)).splitlines()
    except (OSError, UserError):
        return set()
    settings = {key.strip(): value.strip() for key, _, value in (line.partition("=") for line in lines)}
    programs = settings.get("home", "")
    if not os.path.isabs(programs) or "\0" in programs:
        return set()
    prefix = os.path.dirname(os.path.realpath(programs))
    if not glob.glob("lib/python3*/os.py", root_dir=prefix):
        return set()
    return {path for part in _PARTS_OF_A_PREFIX if not os.path.islink(path := f"{prefix}/{part}")}


def mountable(folders: set[str], root: Path) -> list[str]:
    """Those that exist and add something, and that hold neither home nor the project."""
    private = (os.path.realpath(Path.home()), str(root))
    spellings = set()
    for folder in map(os.path.normpath, folders):
        if not paths.is_within(folder, (*SYSTEM, str(root))) and os.path.exists(folder):
            real = os.path.realpath(folder)
            if not paths.is_within(real, (str(root),)) and all(
                paths.relative(real, one) is None for one in private
            ):
                spellings |= {folder, real}
    kept: list[str] = []
    for folder in sorted(spellings):
        if not paths.is_within(folder, (*SYSTEM, *kept)):
            kept.append(folder)
    return kept


def _around(programs: str) -> Iterator[str]:
    """What the programs in one folder of the PATH need beside themselves."""
    yield programs
    names = programs.rstrip("/").split("/")
    prefix = "/".join(names[:-1])
    if manager := next((name for name in names if name in _MANAGERS), None):
        yield "/".join(names[: names.index(manager) + 1])
    elif names[-1] == "bin" and not paths.is_within(programs, SYSTEM):
        brewed = _HOMEBREW if os.path.isdir(f"{prefix}/Cellar") else ()
        yield from (f"{prefix}/{part}" for part in (*_PARTS_OF_A_PREFIX, *brewed))
        yield from of_venv(Path(prefix))
