"""Finding and reading workspace.json."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cheap_labor.base import files
from cheap_labor.base.errors import UserError
from cheap_labor.evidence.problems import Problem
from cheap_labor.evidence.read_generated import Generated, read_generated
from cheap_labor.evidence.rules import RuleReader, Rules
from cheap_labor.git.gateway import Git

LOCATION = ".agents/workspace.json"
LOCATIONS = (LOCATION, ".agents/agents.workspace.json")
LARGEST = 100 << 20

# Other tools look here, but the standard forbids it: a root workspace.json is often Nx's own.
_NONSTANDARD_LOCATIONS = (".workspace.json", "workspace.json", ".vreko/workspace.json")
_OWN_KEYS = {"manual", "fragileFiles", "coChangePatterns"}


class UnreadableArtifact(UserError):
    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.line, self.column = line, column


class ForeignArtifact(UnreadableArtifact):
    """Other tools keep files of their own under this name."""


@dataclass(frozen=True)
class Artifact:
    rules: Rules
    generated: Generated
    version: str | None
    problems: list[Problem]


def locate(root: Path) -> str | None:
    """The artifact's path from `root`, if it has one."""
    return next((name for name in LOCATIONS if os.path.lexists(f"{root}/{name}")), None)


def misplaced(root: Path) -> str | None:
    """Advice for a file of rules in a place where it isn't read."""
    for name in _NONSTANDARD_LOCATIONS:
        try:
            if "manual" in parse_document(read_bytes(root / name, name), name):
                return f"{name} isn't read there. Move it to {LOCATION}, or set WORKSPACE_JSON_PATH."
        except UnreadableArtifact:
            continue
    return None


def unshared(git: Git, name: str) -> str | None:
    """Advice for an artifact that git ignores, whose rules hold in this checkout alone."""
    if os.path.isabs(name) or not git.ignored_among([name]):
        return None
    return f"Git ignores {name}, so other clones, worktrees and CI lack its rules. Run `git add -f {name}`."


def read_bytes(path: Path, name: str) -> bytes:
    try:
        return files.read_regular(path, LARGEST, name)
    except OSError as error:
        raise UnreadableArtifact(f"{name} can't be read: {error.strerror}.") from error
    except UserError as error:
        raise UnreadableArtifact(str(error)) from error


def parse_document(content: bytes, name: str) -> dict[str, Any]:
    try:
        document = json.loads(content, object_pairs_hook=_without_loss)
    except json.JSONDecodeError as error:
        fault = _at_its_cause(error)
        where = f"line {fault.lineno}, column {fault.colno}"
        message = f"{name} has a syntax error at {where}: {_cause(fault)}. Mend that line."
        raise UnreadableArtifact(message, fault.lineno, fault.colno) from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UnreadableArtifact(
            f"{name} is not valid UTF-8 at line {line}. Save it as UTF-8.", line
        ) from error
    except (ValueError, RecursionError) as error:
        raise UnreadableArtifact(f"{name} can't be parsed: {error}. Mend or remove that part.") from error
    if not isinstance(document, dict):
        raise UnreadableArtifact(f"{name} should hold a JSON object with a `manual` section.")
    if document and _OWN_KEYS.isdisjoint(document) and not isinstance(document.get("generated"), dict):
        raise ForeignArtifact(
            f"{name} has no `manual` or `generated` section, so it is taken for another tool's file, "
            "and left alone. To keep rules elsewhere, set WORKSPACE_JSON_PATH."
        )
    return document


def parse(content: bytes, name: str, root: Path) -> Artifact:
    document = parse_document(content, name)
    section = document.get("generated", {})
    declared = section.get("specVersion") if isinstance(section, dict) else None
    if declared and "version" in document and document["version"] != declared:
        raise UnreadableArtifact(
            f"{name} has a `version` that differs from `generated.specVersion`. Remove it."
        )
    version = declared or document.get("version") or document.get("schemaVersion")
    reader = RuleReader(root)
    reader.read(document.get("manual", {}))
    generated = read_generated(section)
    outside = [
        Problem((key,), "isn't read here. Move it into `manual`")
        for key in ("fragileFiles", "coChangePatterns")
        if key in document
    ]
    problems = outside + reader.problems + generated.problems
    return Artifact(reader.rules, generated, str(version) if version else None, problems)


def _without_loss(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The object with these members. Refuses a key typed twice, which would silently drop rules."""
    members = dict(pairs)
    if len(members) != len(pairs):
        for key, value in pairs:
            if members[key] != value:
                raise ValueError(f"the key {key!r} appears twice in one object, with different values")
    return members


def _at_its_cause(error: json.JSONDecodeError) -> json.JSONDecodeError:
    """Moves the error onto a trailing comma. Before Python 3.13, it is at the bracket after it."""
    before = error.doc[: error.pos].rstrip()
    if before.endswith(",") and error.doc.startswith(("]", "}"), error.pos):
        return json.JSONDecodeError("Illegal trailing comma", error.doc, len(before) - 1)
    return error


def _cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if not error.doc.strip():
        return "the file is empty"
    if rest.startswith(("//", "/*", "#")):
        return "JSON allows no comments"
    if rest.startswith(("<<<<<<<", "=======")):
        return "a merge conflict is unresolved"
    if "trailing comma" in error.msg:
        return "JSON allows no comma before a closing bracket"
    if error.msg.startswith("Invalid \\"):
        return "a backslash starts an escape, so write paths with `/`"
    return error.msg.removesuffix(" at").lower()
