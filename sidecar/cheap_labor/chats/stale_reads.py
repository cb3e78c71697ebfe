"""Whether a chat knows a file as it stands: it read it, and nobody else has changed it since."""

from pathlib import Path

from cheap_labor.chats.chat import Chat
from cheap_labor.timeline.ledger import Ledger
from cheap_labor.timeline.steps import HUMAN, author_name
from cheap_labor.timeline.versions import content_id


def changed_by(ledger: Ledger, chat: Chat, file: Path, content: bytes) -> str | None:
    """The author of a change that the chat hasn't seen in the file, which now holds `content`.

    None also if the chat has neither read nor written the file, and so has no old view of it to act on.
    """
    now, known = content_id(content), chat.last_read(file)
    if known == now:
        return None
    history = ledger.log.changes_to(str(file))
    for step, (_, before, after) in history:
        is_on_known = known is None or before is None or before.content == known
        if step.author == chat.id and after and is_on_known:
            known = after.content
    if known in (None, now):
        return None
    if not history or not history[-1].change.after or history[-1].change.after.content != now:
        return HUMAN  # it hasn't been recorded yet
    return next((step.author for step, _ in reversed(history) if step.author != chat.id), HUMAN)


def refusal(name: str, author: str, chat: Chat, tool: str) -> str:
    return (
        f"{name} was changed by {author_name(author, chat.id)} since this chat last saw it, so nothing was "
        f"written. Read all of it again with {tool}, and keep what is new."
    )
