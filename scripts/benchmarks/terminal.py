"""The command line's verbs, each as a whole process."""

import os
from unittest import mock

from cheap_labor.git.gateway import Git
from cheap_labor.history.cache import cache_file
from scripts.benchmarks.lab import PYTHON, Lab, git_floor, process
from tests.support.doors import Bridge, cli
from tests.support.reviewer import stand_in_provider

_VERBS = (
    *("--help", "status", "logs", "mode", "config", "base", "approve", "checkpoints", "jobs", "review"),
    *("rollback --preview", "waive README.md src/core.py --reason x", "tunnel status", "revoke .", "allow ."),
)


def run(lab: Lab) -> None:
    sizes = {"small": lab.small, "large": lab.large, "large artifact": lab.large_artifact}
    changed = {size: repo.git("ls-files", "*.py").split()[-1] for size, repo in sizes.items()}
    for state, prepare, target, runs in (
        ("with a sidecar", "jobs", 3, None),
        ("no sidecar", "stop", None, 7),
    ):
        cli(prepare)
        for size, repo in sizes.items():
            repo.touch_up(changed[size])
            lab.row(
                f"`check`, {state}, {size}",
                process("cheap-labor", "check", cwd=repo.root),
                PYTHON,
                target,
                runs=runs,
            )
            repo.git("checkout", "-q", ".")
    lab.row(
        "`check`, no sidecar, large, history not yet mined",
        process("cheap-labor", "check", cwd=lab.large.root),
        git_floor(lab.large, "log", "-M", "--name-status"),
        before=cache_file(Git(lab.large.root)).unlink,
        runs=3,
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
