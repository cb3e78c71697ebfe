"""Files' contents as the rules read them: as text, and only up to a size."""

import codecs
from collections.abc import Iterator, Mapping

from cheap_labor.git.gateway import Git
from cheap_labor.redaction.mask import redact

LARGEST = 1 << 20
UNREADABLE = b"\0"

_BYTES_A_CALL = 2 << 20


def as_text(content: bytes) -> str:
    """Empty for what is binary or too large to read."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", "replace") if len(content) <= LARGEST else ""
    return "" if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")


def is_shown(value: str, text: str, path: str) -> bool:
    """Whether masking the file's secrets leaves every occurrence of `value`."""
    return value not in text or redact(text, path).count(value) >= text.count(value)


def stored(git: Git, sizes: Mapping[str, int]) -> Iterator[tuple[str, bytes]]:
    """Each object of `blob_sizes` with its content. One that is too large, or no file, is `UNREADABLE`."""
    batches: list[list[str]] = [[]]
    room = _BYTES_A_CALL
    for name, size in sizes.items():
        if size > LARGEST:
            yield name, UNREADABLE
            continue
        if (room := room - size) < 0:
            batches.append([])
            room = _BYTES_A_CALL
        batches[-1].append(name)
    for batch in batches:
        for name, content in zip(batch, git.blobs(batch), strict=True):
            yield name, UNREADABLE if content is None else content
