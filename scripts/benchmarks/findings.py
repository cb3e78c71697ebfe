"""Line findings, and the hook on a patch that lacks thousands of partners."""

import itertools
import json
import re

from scripts.benchmarks import inputs
from scripts.benchmarks.guard import denied_patch
from scripts.benchmarks.lab import PYTHON, Lab, git_floor, memory, report_size
from tests.support.doors import Bridge, cli
from tests.support.repos import Repo

_FUNCTION = re.compile(r"^def ([a-z]\w*_\w+)\(", re.M)


def run(lab: Lab) -> None:
    cli("stop")
    time_findings(lab, lab.large, Bridge.armed(lab.large.root, "auto"))
    report_size("sidecar memory, after line findings", memory(), 250)
    spread = inputs.settled(inputs.large_artifact(lab.home / "spread-rules", files=6000))
    paths = [inputs.file_name(number * 10) for number in range(200)]
    lab.row(
        "`hook`, 200 fragile files among 6,000, each lacking partners", denied_patch(spread, paths), PYTHON, 5
    )


def time_findings(lab: Lab, repo: Repo, chat: Bridge, runs: int | None = None) -> None:
    """Every round changes all ten files again, so no answer can be one that was kept."""
    sources = repo.git("grep", "-lE", r"^def [a-z]\w*_", "--", "*.py", ":!*test*").split("\n")
    originals = {path: repo.read(path) for path in sources[:: len(sources) // 10][:10]}
    status, rounds = git_floor(repo, "status"), itertools.count()

    def assess() -> None:
        assert "wasn't read" not in chat.workspace_assess_change(paths=list(originals)).text

    def edit_bodies() -> None:
        number = next(rounds)
        repo.write(
            {
                path: text.replace("    return ", f"    return {number} or ", 1)
                for path, text in originals.items()
            }
        )

    def rename_functions() -> None:
        renamed = rf"def \1_{next(rounds)}("
        repo.write({path: _FUNCTION.sub(renamed, text, 1) for path, text in originals.items()})

    rename_functions()
    # It waits for history, for the index of words and for the replay of the rules.
    assert "findings" in json.loads(cli("check", "--format", "json", cwd=repo.root).stdout)
    lab.row("line findings, 10 files with a changed body", assess, status, 10, before=edit_bodies, runs=runs)
    lab.row(
        "line findings, 10 files with a renamed function",
        assess,
        status,
        10,
        before=rename_functions,
        runs=runs,
    )
    repo.write(originals)
