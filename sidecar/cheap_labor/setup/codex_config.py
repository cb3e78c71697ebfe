"""Our tables in a repository's `.codex/config.toml`. Adding only appends, and removing undoes it exactly."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tomlkit.exceptions import TOMLKitError

from cheap_labor.base import files, paths
from cheap_labor.base.errors import UserError
from cheap_labor.guard import wiring
from cheap_labor.setup import launcher, toml_text
from cheap_labor.setup.toml_text import KeyPath, Table

NAME = ".codex/config.toml"
MARK = "# managed by cheap-labor"
SERVER_PATH = ("mcp_servers", "cheap-labor")
SERVER = {
    "command": launcher.command("mcp")[0],
    "args": launcher.command("mcp")[1:],
    "env_vars": ["CHEAP_LABOR_HOME", "WORKSPACE_JSON_PATH", "WORKSPACE_JSON_ROOT"],
}
HOOK = {"type": "command", "command": shlex.join(launcher.command("hook")), "timeout": wiring.TIMEOUT_SECONDS}

_BOM = "\ufeff"
_LARGEST = 1 << 20


@dataclass
class Removal:
    # The user's own statements, which Codex would reject without the table around them.
    commented_out: list[str] = field(default_factory=list)
    # Codex trusts a hook by its position, so those after ours have to be trusted again.
    moved_hooks: bool = False


class CodexConfig:
    def __init__(self, root: Path) -> None:
        try:
            self._file = root / paths.contained(root, NAME)
        except UserError as error:
            raise UserError(f"{NAME} is a link out of the repository, so it is left alone.") from error
        self.exists = self._file.exists()
        try:
            text = files.read_regular(self._file, _LARGEST, NAME).decode() if self.exists else ""
            self._bom = _BOM if text.startswith(_BOM) else ""
            self._text = text.removeprefix(_BOM)
            self._meaning = toml_text.meaning(self._text)
        except UnicodeDecodeError as error:
            raise UserError(f"{NAME} is not UTF-8, which Codex needs too. Save it as UTF-8.") from error
        except TOMLKitError as error:
            raise UserError(f"{NAME} is not valid TOML: {error}. Mend it and try again.") from error

    @property
    def server(self) -> Any:
        """The table of our name, whoever wrote it."""
        return _at(self._meaning, SERVER_PATH)

    @property
    def has_ours(self) -> bool:
        return any(map(_is_marked, toml_text.tables(self._text)))

    def hook_commands(self, event: str) -> list[str]:
        """The commands that run our hook on `event`, those wired by hand included."""
        groups = _tables_in(_at(self._meaning, ("hooks", event)))
        commands = [str(hook.get("command")) for group in groups for hook in _tables_in(group.get("hooks"))]
        return list(filter(runs_our_hook, commands))

    def add(self, *, hooks: bool) -> bool:
        """Appends what is missing, and says whether anything was."""
        marked = [table.path for table in toml_text.tables(self._text) if _is_marked(table)]
        if self.server is not None and SERVER_PATH not in marked:
            raise UserError(
                f"{NAME} has a [mcp_servers.cheap-labor] that cheap-labor didn't write, so nothing was "
                "changed. Remove or rename that table, and try again."
            )
        blocks = [_block("[mcp_servers.cheap-labor]", SERVER)] if self.server is None else []
        for event in wiring.EVENTS if hooks else ():
            if not self.hook_commands(event):
                blocks.append(
                    _block(f"[[hooks.{event}]]", _group(event)) + _block(f"[[hooks.{event}.hooks]]", HOOK)
                )
        if not blocks:
            return False
        # Removal reads these two off the file: whether it existed, and whether its last line was open.
        added = ("\n" if self.exists else "") + "\n".join(blocks)
        if self._text and not self._text.endswith("\n"):
            added = "\n" + added.removesuffix("\n")
        text = self._text + (added.replace("\n", "\r\n") if "\r\n" in self._text else added)
        self._require_extensible(text)
        self._write(text)
        return True

    def remove(self) -> Removal:
        """For a file that `has_ours`."""
        tables, removal = toml_text.tables(self._text), Removal()
        we_made_it = not (self._bom or tables[0].text) and _is_marked(tables[1])
        text = "".join(_without_ours(tables, removal))
        if not self._text.endswith("\n"):
            text = re.sub(r"\r?\n\Z", "", text)
        if text or not we_made_it:
            self._write(text)
        else:
            self._file.unlink()
            with suppress(OSError):
                self._file.parent.rmdir()
        return removal

    def _require_extensible(self, text: str) -> None:
        # tomllib is the stricter about reopening a table, but knows only TOML 1.0.
        for parse in (toml_text.meaning, tomllib.loads):
            if _parses(parse, self._text) and not _parses(parse, text):
                raise UserError(
                    f"{NAME} defines `mcp_servers` or `hooks` in a form that TOML can't add to, such as "
                    "inline. Write them as [mcp_servers.NAME] and [[hooks.EVENT]] tables, and try again."
                )

    def _write(self, text: str) -> None:
        files.write_atomically(self._file, (self._bom + text).encode())


def runs_our_hook(command: str) -> bool:
    return re.search(r"cheap-labor['\"]? hook\b", command) is not None


def _without_ours(tables: list[Table], removal: Removal) -> list[str]:
    """The statements that stay."""
    owns_server = any(_is_marked(table) and table.path == SERVER_PATH for table in tables)
    kept: list[str] = []
    removed_groups: set[KeyPath] = set()
    for number, table in enumerate(tables):
        path = table.path
        if not _is_marked(table):
            removal.moved_hooks |= path in removed_groups
            is_orphan = owns_server and path[:2] == SERVER_PATH
            statements = [table.header, *table.statements]
            kept += [_as_comment(each, removal) for each in statements] if is_orphan else statements
        elif path != SERVER_PATH and not all(map(_is_marked, _children(path, tables[number + 1 :]))):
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
    written = SERVER if path == SERVER_PATH else _group(path[1]) if len(path) == 2 else HOOK
    stated = toml_text.meaning(statement)
    return bool(stated) and "#" not in statement and all(written.get(key) == stated[key] for key in stated)


def _as_comment(statement: str, removal: Removal) -> str:
    if not toml_text.meaning(statement):
        return statement
    removal.commented_out.append(statement.strip())
    return re.sub(r"(?m)^(?=.)", "# ", statement)


def _is_marked(table: Table) -> bool:
    return MARK in table.header and (
        table.path == SERVER_PATH or (table.path[0] == "hooks" and len(table.path) > 1)
    )


def _group(event: str) -> dict[str, Any]:
    return {"matcher": matcher} if (matcher := wiring.EVENTS.get(event)) else {}


def _block(header: str, values: dict[str, Any]) -> str:
    return f"{header} {MARK}\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())


def _parses(parse: Any, text: str) -> bool:
    try:
        parse(text)
    except (TOMLKitError, ValueError):
        return False
    return True


def _at(value: Any, path: KeyPath) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _tables_in(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
