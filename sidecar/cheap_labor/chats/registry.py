"""The latest chats, by their session tokens."""

import hashlib
import threading
import time
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import storage
from cheap_labor.chats.chat import Chat, Reads
from cheap_labor.consent import tokens

_MOST_HELD = 100


class Chats:
    def __init__(self) -> None:
        self._held: dict[str, Chat] = {}
        self._lock = threading.Lock()

    def of(self, token: str) -> Chat:
        chat_id = hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()[:8]
        with self._lock:
            chat = self._held.pop(chat_id, None)
            if chat is None:
                chat = Chat(chat_id, storage.load(_file_of(chat_id), Reads) or Reads())
            self._held[chat_id] = chat
            if len(self._held) > _MOST_HELD:
                save(self._held.pop(next(iter(self._held))))
            return chat

    def save_all(self) -> None:
        """Also forgets the chats whose tokens have run out."""
        for chat in list(self._held.values()):
            save(chat)
        for file in storage.state_path("chats").glob("*.json"):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > tokens.LIFETIME:
                    file.unlink()


def save(chat: Chat) -> None:
    if chat.has_unsaved_reads:
        chat.has_unsaved_reads = False
        with suppress(OSError):  # then the chat only has to read again
            storage.save(_file_of(chat.id), Reads(dict(chat.reads.contents)))


def _file_of(chat_id: str) -> Path:
    return storage.state_path("chats", f"{chat_id}.json")
