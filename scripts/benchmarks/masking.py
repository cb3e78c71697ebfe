"""Searching and reading in a project that has secrets of its own, which are looked for in every file."""

import itertools
import re

from scripts.benchmarks.lab import PYTHON, Lab, git_floor
from tests.support.doors import Bridge, eventually
from tests.support.made_up_secrets import drawn


def run(lab: Lab) -> None:
    repo = lab.large
    repo.write({".env": "".join(drawn(f"SERVICE_{number}_KEY={{a:32}}\n") for number in range(50))})
    chat = Bridge.armed(repo.root, "auto")
    eventually(lambda: "being read" not in chat.git_status().text, 600)
    sources = sorted(
        repo.git("ls-files", "*.py").split("\n"), key=lambda name: (repo.root / name).stat().st_size
    )
    typical = sources[len(sources) * 3 // 4]
    content, counter = repo.read(typical), itertools.count()
    rare = max(re.findall(r"def (\w+)", content), key=len)

    floor = git_floor(repo, "grep", rare)
    lab.row("`grep`, rare literal, 50 own secrets", lambda: chat.grep(pattern=rare), floor, 1.6)
    floor = git_floor(repo, "grep", "-nP", "return")
    lab.row("`grep`, common word, 50 own secrets", lambda: chat.grep(pattern="return"), floor, runs=5)
    lab.row("`read_file`, 50 own secrets", lambda: chat.read_file(path=typical), PYTHON)

    def read_changed() -> None:
        repo.write({typical: f"{content}# {next(counter)}\n"})
        chat.read_file(path=typical)

    lab.row("`read_file` of a file that has just changed, 50 own secrets", read_changed, PYTHON)
    repo.write({typical: content})
    (repo.root / ".env").unlink()
