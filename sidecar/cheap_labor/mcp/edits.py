"""`write_file`, `edit_file` and `edit_pack`."""

from collections.abc import Sequence

from pydantic import AliasChoices, BaseModel, Field

from cheap_labor.actions.edit import AppliedEdit, edit
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count
from cheap_labor.edits.draft import MOST_ITEMS, Draft
from cheap_labor.guard import messages
from cheap_labor.mcp import editor
from cheap_labor.mcp.files import Strings
from cheap_labor.mcp.jobs import reply_or_ask
from cheap_labor.mcp.replies import Reply
from cheap_labor.mcp.tool import ToolCall, tool
from cheap_labor.redaction.mask import Masked

_LONGEST_RECEIPT = 5000


class EditArgument(BaseModel, extra="forbid"):
    path: str
    search: str
    replace: str
    replace_all: bool = False


class WriteArgument(BaseModel, extra="forbid"):
    path: str
    content: str


class MoveArgument(BaseModel, extra="forbid"):
    source: str = Field(validation_alias=AliasChoices("from", "path", "source"))
    to: str


@tool("adds")
def write_file(call: ToolCall, path: str, content: str) -> Reply:
    """Create a new text file. It never overwrites."""
    return _change(call, writes=[WriteArgument(path=path, content=content)])


@tool("overwrites")
def edit_file(call: ToolCall, path: str, search: str, replace: str, replace_all: bool = False) -> Reply:
    """Replace literal text, which must occur once unless replace_all."""
    return _change(
        call, edits=[EditArgument(path=path, search=search, replace=replace, replace_all=replace_all)]
    )


@tool("overwrites")
def edit_pack(
    call: ToolCall,
    edits: list[EditArgument] | None = None,
    writes: list[WriteArgument] | None = None,
    deletes: Strings | None = None,
    moves: list[MoveArgument] | None = None,
) -> Reply:
    """Change several files, all or nothing, judged together. Order: deletes, moves {from,to}, writes
    {path,content}, edits {path,search,replace}."""
    return _change(call, edits or (), writes or (), deletes or (), moves or ())


def _change(
    call: ToolCall,
    edits: Sequence[EditArgument] = (),
    writes: Sequence[WriteArgument] = (),
    deletes: Sequence[str] = (),
    moves: Sequence[MoveArgument] = (),
) -> Reply:
    if not 0 < len(edits) + len(writes) + len(deletes) + len(moves) <= MOST_ITEMS:
        raise UserError(f"A pack takes from 1 to {MOST_ITEMS} edits, writes, deletes and moves in all.")

    def fill(draft: Draft) -> None:
        for path in deletes:
            draft.delete(path)
        for move in moves:
            draft.move(move.source, move.to)
        for write in writes:
            draft.write(write.path, write.content)
        for each in edits:
            draft.edit(each.path, each.search, each.replace, every=each.replace_all)

    result = edit(call.sidecar, call.workdir, call.chat, fill)
    if result is None:
        return Reply("Nothing changed: the result is the same as before.")
    return reply_or_ask(call, result, lambda applied: _receipt(call, applied))


def _receipt(call: ToolCall, applied: AppliedEdit) -> Reply:
    diff, backup = applied.diff, applied.step_id
    if len(diff) > _LONGEST_RECEIPT:
        cut = diff[:_LONGEST_RECEIPT].rpartition("\n")[0]
        diff = Masked(f'{cut}\n[The rest: git_diff(since="{backup}")]')
    summary = f'Changed {count(len(applied.paths), "file")}. To undo: rollback(id="{backup}")'
    return Reply(
        summary, editor.after_edit(call, applied.paths), diff, warnings=[messages.verdict(applied.decision)]
    )
