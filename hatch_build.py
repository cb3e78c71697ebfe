"""Adds the demo project and the VS Code extension to the wheel, as cheap_labor/assets/.

The extension's VSIX carries a second wheel, without a VSIX, for its one-click install.
"""

import copy
import fcntl
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilder


class NoExtension(Exception):
    """Why the build goes on without the extension, and what to do about it."""


class AssetsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # The inner wheel is built during the outer one's turn.
        with nullcontext() if self.config.get("inside-vsix") else _turn_in(Path(self.root, "extension")):
            self._add_assets(version, build_data)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _add_assets(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        self._scratch = tempfile.TemporaryDirectory()
        # An editable install runs from the checkout, and finds the demo project there.
        is_editable = version == "editable"
        assets = root / "sidecar/cheap_labor/assets" if is_editable else Path(self._scratch.name, "assets")
        shutil.rmtree(assets, ignore_errors=True)
        assets.mkdir()
        try:
            self._build_vsix(assets / "cheap-labor.vsix")
        except NoExtension as reason:
            (assets / "no-extension.txt").write_text(f"{reason}\n", "utf-8")
        if not is_editable:
            build_data["force_include"][str(assets)] = "cheap_labor/assets"
            build_data["force_include"][str(root / "fixture")] = "cheap_labor/assets/fixture"

    def _build_vsix(self, output: Path) -> None:
        if self.config.get("inside-vsix"):
            raise NoExtension("The extension installed it. For another editor, use the extension's VSIX.")
        if any(Path(self.root).glob("py_env-*")):  # the environment that pre-commit makes in its clone
            raise NoExtension("pre-commit installed this copy, which is only for `check`.")
        if not (shutil.which("node") and shutil.which("npm")):
            raise NoExtension("Node was missing at the build. Install Node 20 or newer, then reinstall.")
        extension = Path(self.root, "extension")
        if not _has_locked_packages(extension):
            _run(extension, "npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund")
        _run(extension, "node", "build.js", str(output), self._inner_wheel())

    def _inner_wheel(self) -> str:
        config = copy.deepcopy(self.metadata.config)
        config["tool"]["hatch"]["build"]["targets"]["wheel"]["hooks"]["custom"]["inside-vsix"] = True
        builder = WheelBuilder(self.root, config=config)
        [wheel] = builder.build(directory=self._scratch.name, versions=["standard"])
        return wheel


@contextmanager
def _turn_in(folder: Path) -> Iterator[None]:
    """Builds in one clone share its node_modules, which `npm ci` deletes and fills again."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS can't lock a folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _has_locked_packages(extension: Path) -> bool:
    """Whether node_modules is what the lock file asks for, so that `npm ci` can be spared."""
    record = extension / "node_modules/.package-lock.json"
    installed = json.loads(record.read_bytes())["packages"] if record.exists() else {}
    locked = json.loads((extension / "package-lock.json").read_bytes())["packages"]
    return all(
        installed.get(name, {}).get("version") == package["version"]
        for name, package in locked.items()
        if name and not package.get("optional")
    )


def _run(folder: Path, *command: str) -> None:
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).split())[:400]
        raise NoExtension(f"`{' '.join(command[:2])}` failed at the build. Mend that, then reinstall: {said}")
