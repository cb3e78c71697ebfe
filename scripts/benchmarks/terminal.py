"""The command line's verbs, each as a whole process."""

from scripts.benchmarks.lab import PYTHON, Lab, process
from tests.support.doors import cli


def run(lab: Lab) -> None:
    cli("stop")
    for size, repo in (("small", lab.small), ("large", lab.large), ("large artifact", lab.large_artifact)):
        lab.row(
            f"`check`, no sidecar, {size}", process("cheap-labor", "check", cwd=repo.root), PYTHON, runs=7
        )
    cli("allow", lab.small.root)
    for words in ("--help", "status", "logs", "mode", "allow .", "approve", "checkpoints", "jobs", "usage"):
        lab.row(f"`{words}`", process("cheap-labor", *words.split(), cwd=lab.small.root), PYTHON, runs=7)
