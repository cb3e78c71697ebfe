import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import yaml

from cheap_labor import __version__
from tests.support.setup import put_on_path

ROOT = Path(__file__).parents[2]


def test_as_pre_commit_installs_it_in_a_folder_with_a_space_it_runs_and_needs_no_npm(home):
    clone = home / "Application Support" / "clone"
    for folder in ("sidecar", "fixture", "extension"):
        shutil.copytree(
            ROOT / folder, clone / folder, ignore=shutil.ignore_patterns("node_modules", "__pycache__")
        )
    for file in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, clone)
    for program in ("npm", "node"):
        (home / "bin" / program).unlink(missing_ok=True)
        put_on_path(program, ": > ~/node-ran")
    environment = clone / "py_env-python3"
    venv.create(environment, symlinks=True)
    # Our own environment lends pip, the build's backend and the dependencies.
    lent = {**os.environ, "PYTHONPATH": sysconfig.get_path("purelib")}
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--ignore-installed"]
    subprocess.run(
        [environment / "bin/python", "-m", "pip", "install", *offline, clone], env=lent, check=True
    )
    said = subprocess.check_output([environment / "bin/cheap-labor", "--version"], env=lent, text=True)
    assert __version__ in said and not (home / "node-ran").exists()
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert hook["verbose"]
