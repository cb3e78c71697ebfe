"""`write_file`, `edit_file` and `edit_pack`."""

from collections.abc import Sequence

from pydantic import AliasChoices, BaseModel, Field

from cheap_labor.base.errors import UserError
from cheap_labor.base.redaction import Masked
from cheap_labor.base.wording import count
from cheap_labor.guard import report
from cheap_labor.tools.declaration import Call, tool
from cheap_labor.tools.reading import Strings
from cheap_labor.tools.replies import Reply
from cheap_labor.tools.waiting import when_approved
from cheap_labor.workbench.editing import MOST_ITEMS, Draft

_LONGEST_RECEIPT = 5000


class Edit(BaseModel, extra="forbid"):
    path: str
    search: str
    replace: str
    replace_all: bool = False


class Write(BaseModel, extra="forbid"):
    path: str
    content: str


class Move(BaseModel, extra="forbid"):
    source: str = Field(validation_alias=AliasChoices("from", "path", "source"))
    to: str


@tool("adds")
def write_file(call: Call, path: str, content: str) -> Reply:
    """Create a new text file. It never overwrites."""
    return _change(call, writes=[Write(path=path, content=content)])


@tool("overwrites")
def edit_file(call: Call, path: str, search: str, replace: str, replace_all: bool = False) -> Reply:
    """Replace literal text, which must occur once unless replace_all."""
    return _change(call, edits=[Edit(path=path, search=search, replace=replace, replace_all=replace_all)])


@tool("overwrites")
def edit_pack(
    call: Call,
    edits: list[Edit] | None = None,
    writes: list[Write] | None = None,
    deletes: Strings | None = None,
    moves: list[Move] | None = None,
) -> Reply:
    """Change several files, all or nothing, judged together. Order: deletes, moves {from,to}, writes
    {path,content}, edits {path,search,replace}."""
    return _change(call, edits or (), writes or (), deletes or (), moves or ())


def _change(
    call: Call,
    edits: Sequence[Edit] = (),
    writes: Sequence[Write] = (),
    deletes: Sequence[str] = (),
    moves: Sequence[Move] = (),
) -> Reply:
    if not 0 < len(edits) + len(writes) + len(deletes) + len(moves) <= MOST_ITEMS:
        raise UserError(f"A pack takes from 1 to {MOST_ITEMS} edits, writes, deletes and moves in all.")
    draft = Draft(call.bench)

    def apply() -> Reply:
        decision = draft.judge()
        diff, backup = draft.diff(), draft.apply()
        if len(diff) > _LONGEST_RECEIPT:
            cut = diff[:_LONGEST_RECEIPT].rpartition("\n")[0]
            diff = Masked(f'{cut}\n[The rest: git_diff(since="{backup}")]')
        summary = f'Changed {count(len(draft.paths), "file")}. To undo: rollback(id="{backup}")'
        return Reply(summary, diff, warnings=[report.verdict(decision)])

    def apply_later() -> Reply:
        with call.hub.jobs.writing(call.bench.folder):
            return apply()

    with call.hub.jobs.writing(call.bench.folder):
        for path in deletes:
            draft.delete(path)
        for move in moves:
            draft.move(move.source, move.to)
        for write in writes:
            draft.write(write.path, write.content)
        for edit in edits:
            draft.edit(edit.path, edit.search, edit.replace, every=edit.replace_all)
        if not draft.paths:
            return Reply("Nothing changed: the result is the same as before.")
        request = draft.request()
        if request is None:
            return apply()
        draft.judge()
    return when_approved(call, "edit", request, apply_later)
