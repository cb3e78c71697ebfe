"""A small project for each toolchain that this machine has: its tests pass through `run_command`, unasked.

TESTED_TOOLCHAINS may name more folders of programs.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.codex import ended
from tests.support.doors import Bridge

REAL_HOME = Path.home()
NODE = {
    "package.json": '{"name": "shop", "scripts": {"test": "node --test"}}',
    ".npmrc": "fund=false\n",
    "a.test.js": """
const fs = require("fs"), net = require("net"), os = require("os");
require("node:test")("adds up", async () => {
    fs.mkdirSync("node_modules/.cache", {recursive: true});
    fs.readFileSync(".env");
    os.networkInterfaces();
    await new Promise(done => net.createServer().listen(`${os.tmpdir()}/${process.pid}.sock`, done).unref());
});
""",
}
PYTHON = {
    "test_a.py": "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): open('.env').close()\n"
}
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version></project>
"""
PROJECTS = {
    "pytest": (PYTHON, ["pytest"], "1 passed"),
    "uv": (
        PYTHON | {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.8"\n'},
        ["uv", "run", "--python", os.path.realpath(sys.executable), "-m", "unittest"],
        "Ran 1 test",
    ),
    "npm": (NODE, ["npm", "test"], "pass 1"),
    "pnpm": (NODE | {"pnpm-lock.yaml": "lockfileVersion: '9.0'\n"}, ["pnpm", "test"], "pass 1"),
    "yarn": (NODE | {"yarn.lock": ""}, ["yarn", "test"], "pass 1"),
    "go": (
        # It imports nothing, as the first build of even `testing` takes many seconds.
        {"go.mod": "module shop\n", "main.go": 'package main\nfunc main() { println("built") }\n'},
        ["go", "run", "."],
        "built",
    ),
    "cargo": (
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/main.rs": "fn main() {}\n#[test]\nfn adds_up() {}\n",
        },
        ["cargo", "test"],
        "1 passed",
    ),
    # Every later phase needs a plugin from the network.
    "mvn": ({"pom.xml": POM}, ["mvn", "-B", "validate"], "BUILD SUCCESS"),
}


@pytest.mark.parametrize("program", PROJECTS)
def test_a_toolchain_runs_at_default_access_with_no_question(program, codex, repo, monkeypatch):
    if more := os.environ.get("TESTED_TOOLCHAINS"):
        monkeypatch.setenv("PATH", f"{more}{os.pathsep}{os.environ['PATH']}")
    if program != "pytest" and not shutil.which(program):
        pytest.skip(f"no {program} here")
    if (REAL_HOME / ".rustup").exists():
        monkeypatch.setenv("RUSTUP_HOME", str(REAL_HOME / ".rustup"))
    files, (command, *args), expected = PROJECTS[program]
    repo.write(files | {".env": "DB_PASSWORD=kq83-Zr71-mmw2\n"})
    bridge = Bridge.armed(repo.root)
    answer = bridge.run_command(command=command, args=args)
    assert "state: waiting" not in answer.text
    answer = ended(bridge, answer)
    assert answer.line("exit code") == "0" and expected in answer.text, answer.text
    if program == "uv":
        repo.write({"pyproject.toml": files["pyproject.toml"].replace('"1"', '"2"')})
        answer = ended(bridge, bridge.run_command(command=command, args=[*args, "-v"]))
        assert expected in answer.text and "uv.lock" in answer.text, answer.text
