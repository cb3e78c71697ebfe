"""Which folders hold only what a tool can make again. They aren't saved, and stay writable.

A name alone proves nothing: `build` or `target` may be someone's data. In doubt a folder is data.
"""

from collections.abc import Collection

# A tool leaves one of these in the folder that it owns.
_MARKERS_INSIDE = frozenset({"CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt", "meson-private"})
_GRADLE = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_OF_NODE = (
    *("node_modules", ".next", ".nuxt", ".svelte-kit", ".angular", ".turbo", ".parcel-cache", ".docusaurus"),
)
# A folder's name, and the files beside it of which one shows that the tool is in use there.
_MARKERS_BESIDE: dict[str, tuple[str, ...]] = {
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
    if is_bytecode_folder(name) or not _MARKERS_INSIDE.isdisjoint(inside):
        return True
    return any(marker in beside for marker in _MARKERS_BESIDE.get(name, ()))
