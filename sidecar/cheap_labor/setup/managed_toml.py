"""The TOML tables that `install` writes, and how to take them out from among the user's own."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cheap_labor.codex import hook_events
from cheap_labor.setup import launcher, toml_text
from cheap_labor.setup.toml_text import KeyPath, Table

MARK = "# managed by cheap-labor"
SERVER_PATH = ("mcp_servers", "cheap-labor")
SERVER = {
    "command": launcher.command("mcp")[0],
    "args": launcher.command("mcp")[1:],
    "env_vars": ["CHEAP_LABOR_HOME", "WORKSPACE_JSON_PATH", "WORKSPACE_JSON_ROOT"],
}
HOOK = {
    "type": "command",
    "command": shlex.join(launcher.command("hook")),
    "timeout": hook_events.TIMEOUT_SECONDS,
}


@dataclass
class Removal:
    # The user's own statements, which Codex would reject without the table around them.
    commented_out: list[str] = field(default_factory=list)
    # Codex trusts a hook by its position, so those after ours have to be trusted again.
    moved_hooks: bool = False


def server_text() -> str:
    return _block("[mcp_servers.cheap-labor]", SERVER)


def hook_text(event: str) -> str:
    return _block(f"[[hooks.{event}]]", _group(event)) + _block(f"[[hooks.{event}.hooks]]", HOOK)


def runs_our_hook(command: str) -> bool:
    return re.search(r"cheap-labor['\"]? hook\b", command) is not None


def is_marked(table: Table) -> bool:
    return MARK in table.header and (
        table.path == SERVER_PATH or (table.path[0] == "hooks" and len(table.path) > 1)
    )


def without_ours(tables: list[Table], removal: Removal) -> list[str]:
    """The file's statements, less those that we wrote."""
    owns_server = any(is_marked(table) and table.path == SERVER_PATH for table in tables)
    kept: list[str] = []
    removed_groups: set[KeyPath] = set()
    for number, table in enumerate(tables):
        path = table.path
        if not is_marked(table):
            removal.moved_hooks |= path in removed_groups
            is_orphan = owns_server and path[:2] == SERVER_PATH
            statements = [table.header, *table.statements]
            if is_orphan:
                statements = [_as_comment(each, removal) for each in statements]
            kept += statements
        elif path != SERVER_PATH and not all(map(is_marked, _children(path, tables[number + 1 :]))):
            # The user put a hook of their own into our group, which is now theirs.
            removal.moved_hooks = True
            kept += [re.sub(rf"[ \t]*{MARK}", "", table.header), *table.statements]
        else:
            removed_groups.add(path)
            if len(path) == 2 and kept and kept[-1] in ("\n", "\r\n"):
                kept.pop()
            theirs = [each for each in table.statements if not _is_ours(each, path)]
            kept += [_as_comment(each, removal) for each in theirs]
    return kept


def _children(path: KeyPath, following: list[Table]) -> Iterator[Table]:
    for table in following:
        if table.path == path:
            return
        if table.path[: len(path)] == path:
            yield table


def _is_ours(statement: str, path: KeyPath) -> bool:
    """True of a line just as we wrote it. One that the user changed or commented on is theirs."""
    written, stated = _written(path), toml_text.meaning(statement)
    return bool(stated) and "#" not in statement and all(written.get(key) == stated[key] for key in stated)


def _as_comment(statement: str, removal: Removal) -> str:
    if not toml_text.meaning(statement):
        return statement
    removal.commented_out.append(statement.strip())
    return re.sub(r"(?m)^(?=.)", "# ", statement)


def _written(path: KeyPath) -> dict[str, Any]:
    if path == SERVER_PATH:
        return SERVER
    return _group(path[1]) if len(path) == 2 else HOOK


def _group(event: str) -> dict[str, Any]:
    return {"matcher": matcher} if (matcher := hook_events.EVENTS.get(event)) else {}


def _block(header: str, values: dict[str, Any]) -> str:
    return f"{header} {MARK}\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())
