"""The command line's verbs, each as a whole process."""

import os
from unittest import mock

from scripts.benchmarks.lab import PYTHON, Lab, git_floor, process
from tests.support.doors import Bridge, cli
from tests.support.reviewer import stand_in_provider

_VERBS = (
    *("--help", "status", "logs", "mode", "config", "base", "approve", "checkpoints", "jobs", "review"),
    *("rollback --preview", "waive README.md src/core.py --reason x", "tunnel status", "revoke .", "allow ."),
)


def run(lab: Lab) -> None:
    cli("stop")
    for size, repo in (("small", lab.small), ("large", lab.large), ("large artifact", lab.large_artifact)):
        lab.row(
            f"`check`, no sidecar, {size}", process("cheap-labor", "check", cwd=repo.root), PYTHON, runs=7
        )
    for words in ("explain " + lab.large.git("ls-files", "*.py").split()[-1], "generate --check", "backtest"):
        action = process("cheap-labor", *words.split(), cwd=lab.large.root)
        lab.row(
            f"`{words.split()[0]}`, large", action, git_floor(lab.large, "log", "-M", "--name-status"), runs=1
        )
    Bridge.armed(lab.small.root).checkpoint()
    lab.small.touch_up("README.md")
    with stand_in_provider() as provider, mock.patch.dict(os.environ, provider.env):
        for words in _VERBS:
            lab.row(f"`{words}`", process("cheap-labor", *words.split(), cwd=lab.small.root), PYTHON, runs=5)
    lab.small.git("checkout", "-q", ".")
