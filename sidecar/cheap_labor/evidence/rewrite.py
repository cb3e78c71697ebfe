"""Replaces the artifact's `generated` section, and keeps the other sections' text as it was typed."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cheap_labor.base import paths
from cheap_labor.base.errors import UserError
from cheap_labor.evidence import artifact
from cheap_labor.evidence.spans import Spans

_SECTIONS = ("manual", "generated", "agents", "health")


@dataclass(frozen=True)
class Existing:
    """The artifact as it is, or an empty one."""

    name: str | None = None
    document: dict[str, Any] = field(default_factory=dict)
    text: str = "{}"

    @property
    def generated(self) -> dict[str, Any]:
        section: dict[str, Any] = self.document.get("generated", {})
        return section

    @property
    def is_standard(self) -> bool:
        return self.name == artifact.LOCATION and self.document.keys() == set(_SECTIONS)

    def with_generated(self, generated: dict[str, Any]) -> bytes:
        spans = Spans(self.text.replace("\r\n", "\n"))
        sections = {
            name: spans.text[span.start : span.end] for name, span in spans.members(spans.root).items()
        }
        sections["generated"] = json.dumps(generated, indent=2, ensure_ascii=False).replace("\n", "\n  ")
        members = ",\n".join(f'  "{name}": {sections.get(name, "{}")}' for name in _SECTIONS)
        newline = "\r\n" if "\r\n" in self.text else "\n"
        return f"{{\n{members}\n}}\n".replace("\n", newline).encode(errors="backslashreplace")


def read_existing(root: Path) -> Existing:
    """Refuses a file that couldn't be written back without losing something."""
    name = artifact.locate(root)
    if name is None:
        return Existing()
    content = artifact.read_bytes(root / paths.contained(root, name), name)
    document = artifact.parse_document(content, name)
    for key, value in document.items():
        # `version` repeats `generated.specVersion`, and older readers reject it.
        if key not in (*_SECTIONS, "version"):
            raise UserError(
                f"{name} has the key `{key}`, which the standard forbids there. Move it into `manual`."
            )
        if key in _SECTIONS and not isinstance(value, dict):
            raise UserError(f"`{key}` in {name} should be an object, in braces. Mend it first.")
    return Existing(name, document, content.decode(json.detect_encoding(content), "surrogatepass"))
