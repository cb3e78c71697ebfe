"""workspace.json as the user sees it: where in its text a value stands, or a path is named."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path

from lsprotocol import types

from cheap_labor.evidence import artifact, keys
from cheap_labor.evidence.problems import Location
from cheap_labor.evidence.spans import Spans

_NOT_PATHS = ("reason", "description", "evidence", "note")


class ArtifactText:
    def __init__(self, root: Path, name: str) -> None:
        content = artifact.read_bytes(root / name, name)
        self._manual = artifact.parse_document(content, name).get("manual")
        self._spans = Spans(content.decode(json.detect_encoding(content)))

    def mentions(self, paths: Collection[str]) -> Iterator[tuple[Location, str]]:
        """Each place in `manual` that names one of `paths`, in whatever spelling."""
        if not paths:
            return
        for location, typed in _strings(self._manual, ("manual",)):
            if (path := keys.respelled(typed)) and path in paths:
                yield location, path

    def range_of(self, location: Location) -> types.Range:
        """The first line of a value, from its key on."""
        text, span = self._spans.text, self._spans.nearest(location)
        line_start = text.rfind("\n", 0, span.lead) + 1
        line = text.count("\n", 0, line_start)
        start = _columns(text[line_start : span.lead])
        length = _columns(text[span.lead : span.end].partition("\n")[0].rstrip())
        return types.Range(types.Position(line, start), types.Position(line, start + length))


def _strings(value: object, location: Location) -> Iterator[tuple[Location, str]]:
    """Each string that may be a path, keys included."""
    if isinstance(value, str):
        yield location, value
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _strings(item, (*location, position))
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in _NOT_PATHS:
                yield (*location, key), key
                yield from _strings(item, (*location, key))


def _columns(text: str) -> int:
    """LSP counts in UTF-16."""
    return len(text.encode("utf-16-le")) // 2
