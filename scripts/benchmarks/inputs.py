"""Made-up repositories of a known size. They are seeded, so every run gets the same ones."""

import random
import subprocess
import time
from pathlib import Path

from tests.support.repos import Repo

GIT_CONFIG = (
    "[user]\nname = Bench\nemail = bench@example.invalid\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
)


def file_name(number: int) -> str:
    return f"package{number // 400}/part{number // 20}/module{number}.py"


def large_repository(root: Path, files: int = 2000, commits: int = 60_000, functions: int = 380) -> Repo:
    """By default 38 MB. Files stay tiny until the last commit, so that the history is quick to make."""
    repo, dice = Repo.create(root), random.Random(1)
    stream = []
    for number in range(commits + 1):
        first = int(files * dice.random() ** 2)
        touched = (
            range(files)
            if number == commits
            else {(first + dice.choice((0, 1, 1, 7))) % files for _ in range(3)}
        )
        subject = f"{dice.choice(('Fix', 'Add', 'Tidy', 'Extend'))} part {first}"
        when = 1_500_000_000 + number * 600
        stream.append(f"commit refs/heads/main\ncommitter Bench <bench@example.invalid> {when} +0000\n")
        stream.append(f"data {len(subject)}\n{subject}\n")
        for file in touched:
            lines = range(functions) if number == commits else [number]
            body = "".join(f"def step_{file}_{line}(value):\n    return value + {line}\n\n" for line in lines)
            stream.append(f"M 644 inline {file_name(file)}\ndata {len(body)}\n{body}\n")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input="".join(stream).encode(), check=True)
    repo.git("reset", "-q", "--hard")
    return repo


def large_artifact(root: Path, files: int = 2000, scale: int = 1) -> Repo:
    """By default 2,000 fragile files, 20,000 pairs and 50,000 index entries."""
    repo, dice = Repo.create(root), random.Random(2)
    names = list(map(file_name, range(files)))
    repo.write(dict.fromkeys(names, "value = 1\n"))
    evidence = [{"claim": "reverted twice", "command": "git log --oneline", "output": "Revert"}]
    manual = {
        "fragileFiles": [
            {"path": name, "reason": "it broke", "evidence": evidence} for name in names[: 2000 * scale]
        ],
        "coChangePatterns": [{"files": dice.sample(names, 2)} for _ in range(20_000 * scale)],
    }
    repo.write_artifact(manual, fileIndex={file_name(number): {} for number in range(50_000 * scale)})
    repo.commit()
    return repo


def settled(repo: Repo) -> Repo:
    """Git reads a file again if it is as new as the index, which would slow every floor."""
    time.sleep(1.1)
    repo.git("update-index", "-q", "--really-refresh", "--force-write-index")
    return repo
