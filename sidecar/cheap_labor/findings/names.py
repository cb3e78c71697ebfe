"""The rules on names: `stale-import`, `removed-name` and `missing-export`."""

import re
from collections.abc import Iterator

from cheap_labor.findings import modules
from cheap_labor.findings.comparison import Comparison
from cheap_labor.findings.file_change import FileChange
from cheap_labor.findings.finding import LineFinding
from cheap_labor.findings.references import refers_to
from cheap_labor.syntax.source import Definition, Source

_IMPORTING = ("python", "javascript", "rust")
_NAME = re.compile(r"[A-Za-z_$][\w$]*")


def words(comparison: Comparison) -> Iterator[str]:
    for change in comparison.causes:
        yield from _withdrawn(change)
        yield from (each.name for each in _removed(change))
        if _is_deleted_module(change):
            yield modules.module_name(change.path)


def findings(comparison: Comparison) -> Iterator[LineFinding]:
    for change in comparison.causes:
        stale = [*_imports_of_deleted_module(comparison, change), *_imports_of_withdrawn(comparison, change)]
        yield from stale
        told = {(each.path, each.subject) for each in stale}
        for definition in _removed(change):
            uses = _uses_of_removed(comparison, change, definition)
            yield from (each for each in uses if (each.path, each.subject) not in told)
        yield from _missing_exports(comparison, change)


def _is_deleted_module(change: FileChange) -> bool:
    return change.new is None and change.grammar is not None and change.grammar.family in _IMPORTING


def _withdrawn(change: FileChange) -> dict[str, int]:
    """The names that other files could import from this one, and no longer can, with their old lines."""
    before, after = change.before, change.after
    if not (before and after and before.grammar.family in _IMPORTING and change.heading_hunks):
        return {}
    lines = {each.name: each.line for each in change.old_definitions if each.owner is None}
    removed = [index + 1 for hunk in change.heading_hunks for index in hunk.removed]
    if before.grammar.family == "javascript":
        lines |= {name: line for line in removed for name in _NAME.findall(change.old_lines[line - 1])}
    elif removed:
        lines |= {each.local: each.line for each in before.imports if each.name and each.line in removed}
    return {name: line for name, line in lines.items() if after.offers(name) is False and before.offers(name)}


def _removed(change: FileChange) -> list[Definition]:
    after = change.after
    gone = [each for each in change.old_definitions if not (after and after.definitions(each.name))]
    return [each for each in gone if not each.name.startswith("__")] if gone and change.is_readable else []


def _imports_of_deleted_module(comparison: Comparison, change: FileChange) -> Iterator[LineFinding]:
    if not (_is_deleted_module(change) and change.grammar):
        return
    for source in comparison.sources_holding(modules.module_name(change.path), change.grammar.family):
        for imported in source.imports:
            for module in dict.fromkeys([imported.module, modules.submodule(source, imported)]):
                was_it = modules.files_of(source, module, comparison.existed) == [change.path]
                if was_it and not modules.files_of(source, module, comparison.exists):
                    if change.path.endswith("__init__.py") and module == imported.module:
                        continue  # the folder may live on as a namespace package
                    message = f"This imports {change.path}, which {comparison.fate(change)}."
                    yield LineFinding(
                        source.path, imported.line, "stale-import", message, change.path, change.path
                    )


def _imports_of_withdrawn(comparison: Comparison, change: FileChange) -> Iterator[LineFinding]:
    for name, line in _withdrawn(change).items():
        assert change.grammar
        for source in comparison.sources_holding(name, change.grammar.family):
            for imported in source.imports:
                if (
                    imported.name != name
                    or modules.file_of(source, imported.module, comparison.exists) != change.path
                ):
                    continue
                if not modules.files_of(source, modules.submodule(source, imported), comparison.exists):
                    message = f"This imports `{name}` from {change.path}, which no longer offers it."
                    yield LineFinding(
                        source.path,
                        imported.line,
                        "stale-import",
                        message,
                        name,
                        change.path,
                        change.line_now(line),
                    )


def _uses_of_removed(
    comparison: Comparison, change: FileChange, definition: Definition
) -> Iterator[LineFinding]:
    assert change.grammar
    name = definition.name
    sources = comparison.sources_holding(name, change.grammar.family)
    if any(_keeps_alive(comparison, source, name) for source in sources):
        return
    if definition.owner is not None and not definition.stands_alone:
        return
    if definition.owner is None and change.after and change.after.may_make_names:
        return
    for source in sources:
        if any(each.name == name and change.new is None for each in source.imports):
            continue  # the import of the deleted module is the finding
        for mention in source.mentions(name):
            if refers_to(comparison, source, mention, change.path, definition, is_unique=True):
                message = f"This uses `{name}`, which {change.path} no longer defines."
                cause_line = change.line_now(definition.line)
                yield LineFinding(
                    source.path, mention.line, "removed-name", message, name, change.path, cause_line
                )
                break


def _keeps_alive(comparison: Comparison, source: Source, name: str) -> bool:
    """Whether the file defines the name, or the change itself relies on its being defined somewhere."""
    change = comparison.changes.get(source.path)
    return any(each.binds or (change and change.adds_line(each.line)) for each in source.mentions(name))


def _missing_exports(comparison: Comparison, change: FileChange) -> Iterator[LineFinding]:
    source = change.after
    if not (
        source and source.grammar.family in _IMPORTING and any(each.added for each in change.heading_hunks)
    ):
        return
    for imported in source.imports:
        name = imported.name
        if not name or name == "*" or not change.adds_line(imported.line):
            continue
        path = modules.file_of(source, imported.module, comparison.exists)
        if path is None or path == change.path:
            continue
        if modules.files_of(source, modules.submodule(source, imported), comparison.exists):
            continue
        target = comparison.source(path)
        if target is None or _plainly_defines(target, name) or target.offers(name) is not False:
            continue
        old_target = comparison.changes[path].before if path in comparison.changes else None
        is_old = change.before and any(each[:2] == imported[:2] for each in change.before.imports)
        if not is_old and not (old_target and old_target.offers(name)):
            message = (
                f"{change.path}:{imported.line} imports `{name}` from this file, which doesn't offer it."
            )
            line = next((each.line for each in target.definitions(name)), 1)
            yield LineFinding(path, line, "missing-export", message, name, change.path, imported.line)


def _plainly_defines(source: Source, name: str) -> bool:
    """Spares parsing a large module for the usual import."""
    return source.language == "python" and any(
        f"\n{start} {name}(" in source.text for start in ("def", "class")
    )
