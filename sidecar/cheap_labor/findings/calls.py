"""The rules on signatures: `broken-call` and `stale-declaration`."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from cheap_labor.findings.comparison import Comparison
from cheap_labor.findings.file_change import FileChange
from cheap_labor.findings.finding import LineFinding
from cheap_labor.findings.references import refers_to
from cheap_labor.findings.words import is_compound
from cheap_labor.syntax.signatures import Signature
from cheap_labor.syntax.source import Definition, Mention, Source

_CONSTRUCTORS = ("__init__", "constructor")


class _Altered(NamedTuple):
    """A function whose signature changed. A constructor goes by the name of its class."""

    definition: Definition
    old: Signature
    new: Signature


def words(comparison: Comparison) -> Iterator[str]:
    for change in comparison.causes:
        yield from (each.definition.name for each in _altered(change))
        yield from (each.name for each in _new_c_functions(change))


def findings(comparison: Comparison) -> Iterator[LineFinding]:
    for change in comparison.causes:
        for altered in _altered(change):
            assert change.grammar
            sources = comparison.sources_holding(altered.definition.name, change.grammar.family)
            yield from _broken_calls(comparison, change, altered, sources)
            yield from _stale_declarations(change, altered, sources)
        yield from _missing_prototypes(comparison, change)


def _altered(change: FileChange) -> Iterator[_Altered]:
    if not (change.before and change.after and change.heading_hunks):
        return
    touched = {(each.name, each.owner) for each in (*change.old_definitions, *change.new_definitions)}
    for name, owner in sorted(touched, key=str):
        was, now = (_only(source, name, owner) for source in (change.before, change.after))
        if not (was and now and was.signature and now.signature) or was.signature == now.signature:
            continue
        if change.is_readable:
            named = replace(now, name=owner, owner=None) if owner and name in _CONSTRUCTORS else now
            yield _Altered(named, was.signature, now.signature)


def _only(source: Source, name: str, owner: str | None) -> Definition | None:
    """None if the function is overloaded, or defined once for each platform."""
    found = [each for each in source.definitions(name) if each.owner == owner]
    if source.language == "c":
        found = [each for each in found if not each.is_declaration] or found
    return found[0] if len(found) == 1 else None


def _broken_calls(
    comparison: Comparison, change: FileChange, altered: _Altered, sources: list[Source]
) -> Iterator[LineFinding]:
    definition, old, new = altered
    name = definition.name

    def is_broken(mention: Mention) -> bool:
        given = mention.arguments
        if given is None or (new.has_receiver and mention.qualifier == definition.owner is not None):
            return False
        return not old.objection(given) and bool(new.objection(given))

    broken = [
        (source, mention) for source in sources for mention in source.mentions(name) if is_broken(mention)
    ]
    if not broken:
        return
    declared = sum(each.is_declaration for source in sources for each in source.definitions(name))
    bound = sum(mention.binds for source in sources for mention in source.mentions(name))
    is_unique = bound - declared <= (0 if definition.is_declaration else 1)
    for source, mention in broken:
        assert mention.arguments
        if refers_to(comparison, source, mention, change.path, definition, is_unique=is_unique):
            message = f"`{name}` ({change.path}:{definition.line}) {new.objection(mention.arguments)}."
            yield LineFinding(
                source.path,
                mention.line,
                "broken-call",
                message,
                name,
                change.path,
                definition.line,
                demand=new.summary,
            )


def _stale_declarations(
    change: FileChange, altered: _Altered, sources: list[Source]
) -> Iterator[LineFinding]:
    definition, old, new = altered
    if old.most == new.most or definition.is_static:
        return
    named = [(source, each) for source in sources for each in source.definitions(definition.name)]
    bodies = [each for _, each in named if not each.is_declaration]
    for source, other in named:
        if other.is_declaration == definition.is_declaration or other.is_static:
            continue
        if (
            not other.signature
            or other.signature.most != old.most
            or _only(source, other.name, other.owner) is None
        ):
            continue
        is_stub = _stem(source.path) == _stem(change.path) and other.owner == definition.owner
        is_sole = len(bodies) == 1 and (
            source.language == "c" or _is_interface_method(source, definition, other)
        )
        if (
            is_stub
            or is_sole
            or (new.fewest > other.signature.most and _implements(change, definition, other))
        ):
            place = f"{change.path}:{definition.line}"
            message = f"`{other.name}` takes {other.signature.arity} here, but now {new.arity} at {place}."
            yield LineFinding(
                source.path,
                other.line,
                "stale-declaration",
                message,
                other.name,
                change.path,
                definition.line,
                demand=new.summary,
            )


def _is_interface_method(source: Source, definition: Definition, other: Definition) -> bool:
    """TypeScript lets a method take fewer arguments than its interface says, so it has its own test."""
    are_members = definition.owner is not None and other.owner is not None
    return are_members and source.language in ("go", "rust") and is_compound(definition.name)


def _implements(change: FileChange, method: Definition, declared: Definition) -> bool:
    """Whether the method's class says that it implements the declaration's interface."""
    if not (method.owner and declared.owner):
        return False
    heading = rf"\bclass {re.escape(method.owner)}\b[^{{]*\bimplements\b[^{{]*\b{re.escape(declared.owner)}\b"
    return bool(re.search(heading, change.new or ""))


def _stem(path: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.join(folder, name.partition(".")[0])


def _new_c_functions(change: FileChange) -> list[Definition]:
    if not (change.path.endswith(".c") and change.before):
        return []
    public = [each for each in change.new_definitions if _is_public_function(each)]
    return [each for each in public if not change.before.definitions(each.name)]


def _is_public_function(definition: Definition) -> bool:
    return bool(definition.signature) and not definition.is_static and not definition.is_declaration


def _missing_prototypes(comparison: Comparison, change: FileChange) -> Iterator[LineFinding]:
    for function in _new_c_functions(change):
        assert change.before
        holders = comparison.sources_holding(function.name, "c")
        if any(each.path.endswith(".h") for each in holders):
            continue
        if any(each.is_declaration for source in holders for each in source.definitions(function.name)):
            continue
        everything = change.before.definitions_between(1, len(change.old_lines))
        siblings = [each.name for each in everything if _is_public_function(each)]
        comparison.search(siblings)
        headers = [path for name in siblings for path in comparison.holders(name) if path.endswith(".h")]
        header = comparison.source(max(headers, key=headers.count)) if headers else None
        declared = [each.line for name in siblings for each in header.definitions(name)] if header else []
        if header and len(declared) >= max(2, len(siblings) / 2):
            message = (
                f"`{function.name}` is new at {change.path}:{function.line} and has no prototype. "
                f"This header declares {len(declared)} of that file's {len(siblings)} other functions."
            )
            yield LineFinding(
                header.path,
                max(declared),
                "stale-declaration",
                message,
                function.name,
                change.path,
                function.line,
            )
