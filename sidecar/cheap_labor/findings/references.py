"""Tells whether a name in one file means a definition in another."""

import posixpath
import re

from cheap_labor.findings import modules
from cheap_labor.findings.comparison import Comparison
from cheap_labor.findings.words import is_compound
from cheap_labor.syntax.source import Definition, Mention, Source

_SELF = ("self", "cls", "this", "Self")


def refers_to(
    comparison: Comparison,
    source: Source,
    mention: Mention,
    path: str,
    definition: Definition,
    *,
    is_unique: bool,
) -> bool:
    """`definition` is or was in the file `path`. It `is_unique` if nothing else has its name."""
    if mention.binds:
        return False
    if definition.owner is not None:
        return is_unique and _means_member(comparison, source, mention, path, definition)
    if mention.qualifier is not None:
        return _means_module(comparison, source, mention.qualifier, path, is_unique)
    if any(each.binds for each in source.mentions(definition.name) if source.path != path):
        return False
    imported = next((each for each in source.imports if each.local == definition.name), None)
    if imported:
        origin = modules.file_of(source, imported.module, comparison.existed)
        # Another file of ours can only be passing it on.
        return imported.name == definition.name and (origin == path or (is_unique and origin is not None))
    if source.path == path:
        return is_unique or source.language == "go"
    if source.language == "go":
        return posixpath.dirname(source.path) == posixpath.dirname(path)
    if source.language == "c":
        return is_unique and not definition.is_static
    return is_unique and is_compound(definition.name) and _imports_everything(comparison, source)


def _means_member(
    comparison: Comparison, source: Source, mention: Mention, path: str, member: Definition
) -> bool:
    if mention.qualifier is None:
        return False
    if mention.qualifier == member.owner or (mention.qualifier in _SELF and source.path == path):
        return True
    if not is_compound(member.name) or mention.qualifier.startswith("super"):
        return False
    first = re.split(r"\W", mention.qualifier, maxsplit=1)[0]
    imported = next((each for each in source.imports if each.local.partition(".")[0] == first), None)
    if imported:
        return bool(modules.files_of(source, imported.module, comparison.existed))
    # A capital starts another type, or a global such as `Object`.
    return not first[:1].isupper()


def _means_module(comparison: Comparison, source: Source, qualifier: str, path: str, is_unique: bool) -> bool:
    imported = next((each for each in source.imports if each.local == qualifier), None)
    if source.language == "go":
        return imported is not None and _is_go_package(comparison, imported.module, posixpath.dirname(path))
    module = modules.submodule(source, imported) if imported else ""
    if source.language == "rust" and not imported:
        module = qualifier
    origin = modules.file_of(source, module, comparison.existed)
    if source.grammar.family == "javascript":
        return origin == path
    return origin == path or (is_unique and origin is not None)


def _is_go_package(comparison: Comparison, module: str, folder: str) -> bool:
    top = folder
    while top and not comparison.exists(f"{top}/go.mod"):
        top = posixpath.dirname(top)
    manifest = posixpath.join(top, "go.mod")
    declared = re.search(r"^module\s+(\S+)", comparison.read([manifest]).get(manifest, ""), re.M)
    return declared is not None and module == posixpath.normpath(f"{declared[1]}/{folder[len(top) :]}")


def _imports_everything(comparison: Comparison, source: Source) -> bool:
    starred = (each for each in source.imports if each.name == "*")
    return any(modules.files_of(source, each.module, comparison.existed) for each in starred)
