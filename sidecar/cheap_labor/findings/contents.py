"""Files' contents as the rules read them: as text, and only up to a size."""

from collections.abc import Iterator, Mapping

from cheap_labor.git.gateway import Git

LARGEST = 1 << 20
UNREADABLE = b"\0"

_BYTES_A_CALL = 8 << 20


def as_text(content: bytes) -> str:
    """Empty for what is binary or too large to read."""
    if len(content) > LARGEST or b"\0" in content:
        return ""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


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
