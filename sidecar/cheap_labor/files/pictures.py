"""The picture files that a model can be sent as images."""

import os
from dataclasses import dataclass

from cheap_labor.files import text

# In all, for one reply.
MOST_BYTES = 3 << 20

_MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}


@dataclass(frozen=True)
class Picture:
    content: bytes
    media_type: str


def picture_in(content: bytes, path: str) -> Picture | None:
    """Text under a picture's name, such as an LFS pointer, is read as text, and so is masked."""
    media_type = _MEDIA_TYPES.get(os.path.splitext(path)[1].lower())
    if media_type is None or text.is_text(content):
        return None
    return Picture(content, media_type)
