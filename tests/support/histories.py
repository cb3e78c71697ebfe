"""Long git histories, made quickly."""

import os
import subprocess
import time

from cheap_labor.git.gateway import Git
from cheap_labor.history.live import LiveHistory

API, CLIENT, DOCS = "src/api.py", "src/client.py", "docs/guide.md"


def commits(repo, *changes, message="Change things", author="Test"):
    """Adds a commit to the current branch for each list of paths, and checks the last one out."""
    branch = repo.git("symbolic-ref", "HEAD")
    parent = repo.git("for-each-ref", "--format=%(objectname)", branch)
    script = []
    for paths in changes:
        script += [f"commit {branch}", f"committer {author} <test@example.invalid> {int(time.time())} +0000"]
        script += ["data <<END", message, "END", *([f"from {parent}"] if parent else [])]
        for path in paths:
            script += [f"M 100644 inline {_quoted(path)}", "data <<END", os.urandom(8).hex(), "END"]
        parent = None
    stream = os.fsencode("\n".join(script) + "\n")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.root, input=stream, check=True)
    repo.git("reset", "-q", "--hard")
    return repo.git("rev-parse", "HEAD")


def _quoted(path):
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'


def everyday(rounds):
    """API and CLIENT always change together, amid unrelated work."""
    for number in range(rounds):
        yield [API, CLIENT]
        yield [f"lib/part{number % 7}.py"]
        yield [f"lib/part{number % 5}.py", DOCS] if number % 2 else [DOCS]


def mined(repo):
    """The repository's history, read to its end."""
    history = LiveHistory(Git(repo.root), lambda: None)
    return caught_up(history, repo)


def caught_up(history, repo):
    history.follow(Git(repo.root).commit_id("HEAD"))
    history.wait()
    return history


def alarms(advisor, *changed):
    return [each.path for each in advisor.suggest(changed) if each.alarm != "none"]


def counts(advisor, path):
    return {each.path: (each.together, each.changes) for each in advisor.partners(path)}


def clone(repo, folder, *flags):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", *flags, repo.root.as_uri(), str(folder))
    return type(repo)(folder)
