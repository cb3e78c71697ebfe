"""`list_tree`, `read_file` and `grep`."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from cheap_labor.base.errors import UserError, explain
from cheap_labor.base.phrases import count, listed
from cheap_labor.files import folder_tree, search
from cheap_labor.files import outline as outlines
from cheap_labor.files.page import read_page
from cheap_labor.guard.file_notes import file_history
from cheap_labor.mcp.replies import PAGE, Reply
from cheap_labor.mcp.tool import ToolCall, tool
from cheap_labor.redaction.mask import Masked
from cheap_labor.review.scope import digests

Positive = Annotated[int, Field(ge=1)]
# A model often gives one string where a list is asked for.
Strings = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


@tool("reads")
def list_tree(call: ToolCall, path: str = "", depth: Positive = 2, glob: str | None = None) -> Reply:
    """List the files that git doesn't ignore. With glob, the matching files at any depth."""
    entries = folder_tree.entries(call.workdir, call.workdir.path(path), min(depth, 100), glob)
    heading = count(len(entries), "entry", "entries")
    return Reply(heading, Masked("\n".join(entries)), rest="Narrow `path`, `depth` or `glob`.")


@tool("reads")
def read_file(
    call: ToolCall,
    path: str | None = None,
    paths: Annotated[Strings | None, Field(max_length=20)] = None,
    offset: Positive = 1,
    limit: Positive | None = None,
    outline: bool = False,
) -> Reply:
    """Read numbered lines of a file, or of up to 20 paths. offset is the first line. outline=true lists
    definitions with their line ranges instead."""
    wanted = list(paths or ())
    if path:
        wanted.insert(0, path)
    if not wanted:
        raise UserError("Give `path`, or `paths` for several files.")
    reply, room, failures = Reply(rest="Read fewer files at a time."), PAGE, 0
    for position, typed in enumerate(wanted):
        try:
            real = call.workdir.path(typed)
            if outline:
                part = outlines.outline(call.workdir, real, offset)
            else:
                # Before reading, so that an edit in between counts as unseen.
                seen = digests(call.project.root, [call.workdir.key(real)])
                part = read_page(call.workdir, real, offset, limit, room // (len(wanted) - position))
                call.shown.files.update(seen)
        except (UserError, OSError) as error:
            reply.warnings.append(explain(error))
            failures += 1
            continue
        history = file_history(call.workdir, real)
        reply.warnings.append(history)
        reply.parts.append(part)
        room = max(0, room - len(part) - len(history))
    reply.is_error = failures == len(wanted)
    return reply


@tool("reads")
def grep(
    call: ToolCall,
    pattern: Annotated[str, Field(min_length=1)],
    path: str = "",
    include: Strings | None = None,
    exclude: Strings | None = None,
    ignore_case: bool = False,
    context: Annotated[int, Field(ge=0, le=30)] = 0,
    max_results: Positive = 50,
    offset: Annotated[int, Field(ge=0)] = 0,
) -> Reply:
    """Search lines by regular expression. include and exclude are globs; context adds nearby lines;
    offset skips matches."""
    query = search.SearchQuery(
        pattern,
        call.workdir.path(path),
        include or (),
        exclude or (),
        ignore_case,
        context,
        max_results,
        offset,
    )
    found = search.search(call.workdir, query, PAGE)
    reply = Reply(_matches_heading(found, offset), Masked("\n".join(found.lines)))
    if found.skipped:
        reply.warnings.append(f"Not searched, as too large or unreadable: {listed(found.skipped)}")
    return reply


def _matches_heading(found: search.SearchResult, offset: int) -> str:
    if not found.total:
        return "No matches."
    heading = f"{count(found.total, 'match', 'matches')} in {count(found.files, 'file')}"
    if 0 < found.shown < found.total:
        end = offset + found.shown
        heading += f"; showing {offset + 1}-{end}"
        if end < found.total:
            heading += f"; next offset: {end}"
    return heading
