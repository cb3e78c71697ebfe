"""A file's bytes as text that keeps every byte, and as a model is shown it."""

import re
from pathlib import Path

from cheap_labor.base import files
from cheap_labor.base.errors import UserError
from cheap_labor.redaction.mask import redact

LARGEST = 20 << 20

_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def read_bytes(folder: Path, path: str, limit: int = LARGEST) -> bytes:
    try:
        return files.read_regular(folder / path, limit, path or ".")
    except (FileNotFoundError, NotADirectoryError) as error:
        raise UserError(f"{path} doesn't exist. Find the right path with list_tree or grep.") from error


def is_text(content: bytes) -> bool:
    return b"\0" not in content


def decoded(content: bytes, path: str) -> str:
    if not is_text(content):
        raise UserError(f"{path} holds NUL bytes: it is binary or UTF-16, and these tools take UTF-8 text.")
    return content.decode(errors="surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def legible(text: str) -> str:
    """`text` with each byte that isn't UTF-8 as one Latin-1 character, so that no offset moves."""
    return text if text.isascii() else _STRAY_BYTE.sub(lambda stray: chr(ord(stray[0]) - 0xDC00), text)


def shown(content: bytes, path: str, *, masked: bool = True) -> str:
    """A file as a model reads it: masked and legible, with LF line ends and no byte order mark."""
    source = decoded(content, path)
    if masked:
        source = redact(source, path)
    source = legible(source).removeprefix("\ufeff")
    return source.replace("\r\n", "\n") if "\r" in source else source


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
