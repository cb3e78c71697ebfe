"""Installs a copy of the checkout into a new environment, which borrows this one's dependencies."""

import io
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.repos import Repo

CHECKOUT = Path(__file__).parents[1]
VSIX = "cheap_labor/assets/cheap-labor.vsix"
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check")


def run(*command, code=0, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def clone(home):
    clone = Repo.create(home / "a clone")
    unwanted = shutil.ignore_patterns("node_modules", "__pycache__", "assets")
    for name in ("sidecar", "extension", "fixture", "scripts"):
        shutil.copytree(CHECKOUT / name, clone.root / name, ignore=unwanted)
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, clone.root)
    clone.commit()
    return clone


def new_environment(folder):
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


def test_a_wheel_has_the_extension_and_runs_the_demo_outside_the_checkout(clone, home):
    if not (CHECKOUT / "extension/node_modules").exists():
        pytest.skip("The wheel's extension needs `npm ci` in extension/")
    (clone.root / "extension/node_modules").symlink_to(CHECKOUT / "extension/node_modules")
    programs = new_environment(home / "env")
    run(programs / "python", "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", home, clone.root)
    shutil.rmtree(clone.root)

    [wheel] = home.glob("cheap_labor-*.whl")
    with zipfile.ZipFile(wheel) as outer, zipfile.ZipFile(io.BytesIO(outer.read(VSIX))) as vsix:
        inner = zipfile.ZipFile(io.BytesIO(vsix.read(f"extension/wheel/{wheel.name}")))
        assert "extension/dist/extension.js" in vsix.namelist()
        assert set(outer.namelist()) ^ set(inner.namelist()) == {VSIX, "cheap_labor/assets/no-extension.txt"}

    run(programs / "python", "-m", "pip", "install", *OFFLINE, wheel)
    assert "One sidecar" in run(programs / "cheap-labor", "demo", cwd=home)


def test_a_git_url_installs_without_node_and_says_why_there_is_no_extension(clone, home):
    programs = new_environment(home / "env")
    (programs / "git").symlink_to(shutil.which("git"))
    env = os.environ | {"PATH": str(programs)}
    run(programs / "python", "-m", "pip", "install", *OFFLINE, f"git+{clone.root.as_uri()}", env=env)
    shutil.rmtree(clone.root)
    assert "Node was missing" in run(programs / "cheap-labor", "demo", "--editor", cwd=home, code=1)


def test_the_scripts_make_the_command_work_where_the_path_has_a_space(clone):
    programs = new_environment(clone.root / ".venv")
    (programs / "npm").symlink_to(shutil.which("false"))
    offline = {"PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    printed = run(clone.root / "scripts/demo", "--help", env=os.environ | offline)
    assert "The VS Code extension was not built" in printed and "--editor" in printed
    assert "cheap-labor 0" in run(programs / "cheap-labor", "--version")
    assert list(
        (clone.root / "sidecar/cheap_labor/lsp").glob(f"__pycache__/*{sys.implementation.cache_tag}.pyc")
    )


def test_two_first_builds_at_once_both_carry_the_extension(clone, home):
    if not (CHECKOUT / "extension/node_modules").exists():
        pytest.skip("The wheel's extension needs `npm ci` in extension/")
    programs = new_environment(home / "env")
    # Like the real one it takes a while, and fails if another is at work in the same folder.
    packages = shlex.quote(str(CHECKOUT / "extension/node_modules"))
    (programs / "npm").write_text(f"#!/bin/sh\nmkdir busy && sleep 3 && ln -s {packages} node_modules\n")
    (programs / "npm").chmod(0o755)
    env = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}

    def build(name):
        run(programs / "python", "-m", "pip", "wheel", *OFFLINE, "-w", home / name, clone.root, env=env)
        [wheel] = (home / name).glob("*.whl")
        return zipfile.Path(wheel, VSIX).exists()

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(build, ["first", "second"])) == [True, True]
