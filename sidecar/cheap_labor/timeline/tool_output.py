"""Which folders hold only what a tool can make again. They aren't saved, and stay writable.

A name alone proves nothing: `build` or `target` may be someone's data. In doubt a folder is data.
"""

from collections.abc import Collection

# A tool leaves one of these in the folder that it owns.
_MARKERS_INSIDE = frozenset({"CACHEDIR.TAG", "conda-meta", "CMakeCache.txt", "meson-private"})
_VENV_FOLDERS = ("bin", "lib", "lib64", "include", "share", "etc", "man", "Scripts", "Lib", "Include")
_IN_A_VENV = frozenset({*_VENV_FOLDERS, "pyvenv.cfg", "CACHEDIR.TAG", "LICENSE", "LICENSE.txt"})
_GRADLE = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_OF_NODE = (
    *("node_modules", ".next", ".nuxt", ".svelte-kit", ".angular", ".turbo", ".parcel-cache", ".docusaurus"),
)
# A folder's name, and the files beside it of which one shows that the tool is in use there.
_MARKERS_BESIDE: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_VENV_FOLDERS, ("pyvenv.cfg",)),
    **dict.fromkeys(_OF_NODE, ("package.json",)),
    **dict.fromkeys(("build", ".gradle"), _GRADLE),
    **dict.fromkeys(("_build", "deps"), ("mix.exs",)),
    ".tox": ("tox.ini", "pyproject.toml", "setup.cfg"),
    ".nox": ("noxfile.py",),
    ".dart_tool": ("pubspec.yaml",),
    ".zig-cache": ("build.zig",),
    ".build": ("Package.swift",),
    "Pods": ("Podfile",),
    "target": ("Cargo.toml", "pom.xml", "build.sbt"),
}


def is_bytecode_folder(name: str) -> bool:
    return name == "__pycache__"


def has_evidence(name: str, inside: Collection[str], beside: Collection[str]) -> bool:
    """`inside` and `beside` are the names in the folder, and in the one that holds it."""
    if "pyvenv.cfg" in inside:  # people also make a venv in a folder of their own
        return all(each in _IN_A_VENV or each.startswith((".", "_")) for each in inside)
    if is_bytecode_folder(name) or not _MARKERS_INSIDE.isdisjoint(inside):
        return True
    return any(marker in beside for marker in _MARKERS_BESIDE.get(name, ()))
