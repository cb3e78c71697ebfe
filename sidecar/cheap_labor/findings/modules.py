"""Finds the file that an import names. In doubt, it finds none."""

import posixpath
import re
import sys
import tomllib
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from cheap_labor.findings.comparison import Comparison
from cheap_labor.syntax.imports import Import
from cheap_labor.syntax.source import Source

Exists = Callable[[str], bool]

_SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts", ".json")
_FOLDER_MODULES = ("__init__", "index", "mod")


def module_name(path: str) -> str:
    """The word by which an import names this file."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(folder) if stem in _FOLDER_MODULES and folder else stem


def files_of(comparison: Comparison, source: Source, module: str, *, before: bool = False) -> list[str]:
    """Every file that `module` may mean in `source`, after the change or `before` it."""
    exists = comparison.existed if before else comparison.exists
    finders: dict[str, Callable[[str, str, Exists], Iterator[str]]] = {
        "python": _python,
        "javascript": _javascript,
        "rust": partial(_rust, comparison),
    }
    finder = finders.get(source.grammar.family)
    if finder is None or not module:
        return []
    candidates = dict.fromkeys(map(posixpath.normpath, finder(source.path, module, exists)))
    return [path for path in candidates if not path.startswith(("../", "/")) and exists(path)]


def file_of(comparison: Comparison, source: Source, module: str, *, before: bool = False) -> str | None:
    found = files_of(comparison, source, module, before=before)
    return found[0] if len(found) == 1 else None


def go_package(comparison: Comparison, path: str) -> str | None:
    """What an import calls the package that this file is in."""
    top = next((each for each in _folders_above(path) if comparison.exists(f"{each}go.mod")), "")
    declared = re.search(r"^module\s+(\S+)", comparison.text(f"{top}go.mod"), re.M)
    return posixpath.dirname(f"{declared[1]}/{path[len(top) :]}") if declared else None


def submodule(source: Source, imported: Import) -> str:
    """The module that an import names, if its name is a module's too. Empty where it can't be."""
    if imported.name is None:
        return imported.module
    if source.language == "python":
        return imported.module + ("" if imported.module.endswith(".") else ".") + imported.name
    return f"{imported.module}::{imported.name}" if source.language == "rust" else ""


def _folders_above(path: str) -> Iterator[str]:
    """Each ends in a slash, but for the root, which is empty."""
    while path:
        path = posixpath.dirname(path)
        yield f"{path}/" if path else ""


def _python(importer: str, module: str, exists: Exists) -> Iterator[str]:
    name = module.lstrip(".")
    above = list(_folders_above(importer))
    if dots := len(module) - len(name):
        roots = above[dots - 1 : dots]
    elif name.partition(".")[0] in sys.stdlib_module_names:
        return
    else:
        outside_packages = [folder for folder in above if not exists(f"{folder}__init__.py")]
        roots = [folder + below for folder in outside_packages for below in ("", "src/", "lib/")]
    for root in roots:
        stem = root + name.replace(".", "/")
        yield posixpath.join(stem, "__init__.py")
        if name:
            yield from (f"{stem}.py", f"{stem}.pyx")


def _javascript(importer: str, module: str, exists: Exists) -> Iterator[str]:
    if module.startswith(("@/", "~/")):
        stems = [f"{folder}src/{module[2:]}" for folder in _folders_above(importer)]
    elif module.startswith("."):
        stems = [posixpath.join(posixpath.dirname(importer), module)]
    else:
        return
    for stem in stems:
        yield stem
        bare = re.sub(r"\.[cm]?jsx?$", "", stem)  # TypeScript imports a.ts as a.js
        for ending in _SCRIPT_ENDINGS:
            yield from (bare + ending, f"{stem}/index{ending}")


def _rust(comparison: Comparison, importer: str, module: str, exists: Exists) -> Iterator[str]:
    first, *rest = module.split("::")
    crate = next((folder for folder in _folders_above(importer) if exists(f"{folder}Cargo.toml")), None)
    if first == "crate":
        if crate is None or not importer.startswith(f"{crate}src/") or "/bin/" in importer:
            return
        folder = f"{crate}src"
    elif first in ("self", "super"):
        folder = re.sub(r"(?:(?:^|/)(?:mod|lib|main))?\.rs$", "", importer)
        rest = [".." if part == "super" else part for part in (first, *rest) if part != "self"]
    elif crate is not None and first == _library_name(comparison.text(f"{crate}Cargo.toml")):
        folder = f"{crate}src"
    else:
        return
    stem = posixpath.normpath(posixpath.join(folder, *rest))
    yield from (f"{stem}.rs", f"{stem}/mod.rs", f"{stem}/lib.rs")
    if first in ("crate", "self", "super"):
        yield f"{stem}/main.rs"


@lru_cache(maxsize=16)
def _library_name(manifest: str) -> str | None:
    """The name by which a package's programs and tests import its library."""
    try:
        tables = tomllib.loads(manifest)
    except tomllib.TOMLDecodeError:
        return None
    found = (tables.get("lib"), tables.get("package"))
    names = (str(each["name"]) for each in found if isinstance(each, dict) and "name" in each)
    return next((name.replace("-", "_") for name in names), None)
