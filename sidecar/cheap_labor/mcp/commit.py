"""`git_commit`."""

from cheap_labor.actions.commit import commit
from cheap_labor.base.phrases import count, listed
from cheap_labor.edits.commit import MadeCommit
from cheap_labor.guard import messages
from cheap_labor.mcp.files import Strings
from cheap_labor.mcp.jobs import reply_or_ask
from cheap_labor.mcp.replies import Reply
from cheap_labor.mcp.tool import ToolCall, tool


@tool("adds")
def git_commit(call: ToolCall, message: str, files: Strings | None = None) -> Reply:
    """Commit these files, or else what assistants changed. Never pushes."""
    return reply_or_ask(call, commit(call.sidecar, call.workdir, message, files), _receipt)


def _receipt(made: MadeCommit) -> Reply:
    keys, left = made.prepared.keys, made.prepared.left
    files = f"{count(len(keys), 'file')}: {listed(keys, 30)}"
    reply = Reply(
        f"Committed {made.short_id} to {made.prepared.place} with {files}",
        warnings=[messages.text(made.prepared.decision, 1500)],
    )
    if left:
        reply.parts.append(f"Left uncommitted, as no assistant changed them: {listed(left, 30)}")
    return reply
