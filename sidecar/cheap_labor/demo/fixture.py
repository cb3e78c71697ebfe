"""Builds the demo project as a real repository, with the same commit ids every time."""

import re
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from cheap_labor.git.gateway import Git

PRICING, INVOICE, REFUNDS = "shop/pricing.py", "shop/invoice.py", "shop/refunds.py"

_NAME, _EMAIL = "cheap-labor demo", "demo@example.invalid"
_START, _PACE = datetime(2026, 1, 5, 9, tzinfo=UTC), timedelta(days=3)
# The user's own git settings mustn't change what the demo shows.
_SETTINGS = {"user.name": _NAME, "user.email": _EMAIL, "core.autocrlf": "false", "commit.gpgSign": "false"}

Tree = dict[str, str]


def build(folder: Path) -> None:
    """Makes the new folder `folder` a checkout of the project's last commit."""
    folder.mkdir(parents=True)
    git = Git(folder)
    git.run("init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1", trusted=True)
    for name, value in _SETTINGS.items():
        git.run("config", name, value)
    commits = (_imported(number, *commit) for number, commit in enumerate(_history()))
    git.run("fast-import", "--quiet", stdin=b"".join(commits))
    git.run("reset", "--quiet", "--hard")


def _source() -> Path:
    """The fixture's folder: the wheel's copy, or the checkout's in an editable install."""
    package = Path(__file__).parents[1]
    carried = package / "assets/fixture"
    return carried if carried.is_dir() else package.parents[1] / "fixture"


def _history() -> list[tuple[str, Tree]]:
    """Each commit's message and files, oldest first."""
    project = _source() / "project"
    found = [path for path in project.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    tree = {path.relative_to(project).as_posix(): path.read_text("utf-8") for path in sorted(found)}
    history = []
    for commit in reversed(tomllib.loads((_source() / "history.toml").read_text("utf-8"))["commit"]):
        history.append((commit["message"], tree))
        tree = _undone(commit, dict(tree))
    return history[::-1]


def _undone(commit: dict[str, Any], tree: Tree) -> Tree:
    for path, before, after in commit.get("edits", []):
        head, tail = tree[path].split(after)
        tree[path] = head + before + tail
    for addition in commit.get("adds", []):
        path, _, text = addition.partition(": ")
        if text:
            block = rf"\n+( *).*{re.escape(text)}.*(?:\n\1 .*)*"
            head, _, tail = re.split(block, tree[path])
            tree[path] = head + tail
        else:
            del tree[path]
    return tree


def _imported(number: int, message: str, tree: Tree) -> bytes:
    """One commit, as `git fast-import` reads it."""
    moment = int((_START + number * _PACE).timestamp())
    lines = [f"commit refs/heads/main\ncommitter {_NAME} <{_EMAIL}> {moment} +0000", _data(message + "\n")]
    lines += [f"M 100644 inline {path}\n{_data(content)}" for path, content in tree.items()]
    return "\n".join([*lines, ""]).encode()


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}"
