"""`git_status`, `git_diff` and `git_log`."""

import os
import time
from functools import partial
from typing import Annotated

from pydantic import Field

from cheap_labor.base.errors import UserError
from cheap_labor.base.files import is_settled
from cheap_labor.base.phrases import one_line, shortened
from cheap_labor.files import diffs, file_list, text
from cheap_labor.guard import judge, messages
from cheap_labor.mcp import briefing
from cheap_labor.mcp.files import Positive
from cheap_labor.mcp.replies import PAGE, Reply
from cheap_labor.mcp.tool import ToolCall, tool
from cheap_labor.project.baseline import find_baseline
from cheap_labor.redaction.mask import Masked
from cheap_labor.review.scope import UNSEEN, signatures
from cheap_labor.review.seen_files import finished_in
from cheap_labor.timeline import checkpoints, compare


@tool("reads")
def git_status(call: ToolCall) -> Reply:
    """The branch, the changed files, and the guard's decision on them."""
    call.project.require_git()
    change = call.project.change()
    decision = judge.judge_change(call.project, change, call.workdir.keys_below(change.files))
    return Reply(
        briefing.status(call.workdir, change, 300),
        warnings=[messages.verdict(decision), briefing.submodule_note(call.workdir)],
        rest="Use git_diff with `path`.",
    )


@tool("reads")
def git_diff(
    call: ToolCall, path: str = "", cached: bool = False, since: str | None = None, offset: Positive = 1
) -> Reply:
    """The uncommitted diff, new files included, with the guard's decision. since is a checkpoint id or a
    revision; offset is the diff's first line to show."""
    workdir, git = call.workdir, call.project.git
    scope = workdir.path(path, follow=False)
    checkpoint = checkpoints.lookup(workdir.folder, since) if since else None
    commit = git.commit_id(since) if since and git and not checkpoint else None
    if since and not (checkpoint or commit):
        raise UserError(
            f"{since} is neither a checkpoint nor a single revision. See `checkpoints` and git_log."
        )
    started, tracked = time.time_ns(), partial(diffs.of_tracked, workdir, scope, commit, cached=cached)
    early = None if checkpoint else file_list.background_pool.submit(tracked)
    change = call.project.change(find_baseline(git, commit) if git and commit else None)
    keys = workdir.keys_below(change.files, scope)
    seen = signatures(call.project.root, keys)
    before: dict[str, object] = {**seen}
    if checkpoint:
        changed, diff = compare.changes_since(workdir, checkpoint, scope)
        keys = [key for key in map(workdir.key, changed) if key in change.files or git is None]
    else:
        # A review is bound to `seen`, so the diff that was made meanwhile serves only if no file moved.
        is_same = all(is_settled(each, started) for each in seen.values())
        diff = early.result() if early and is_same else tracked()
        diff = diff if cached else diffs.with_untracked(workdir, change, scope, diff)
    if not diff and not os.path.lexists(workdir.folder / scope) and workdir.key(scope) not in change.files:
        raise UserError(f"{path} doesn't exist. Check the path.")
    verdict = messages.verdict(judge.judge_change(call.project, change, keys))
    page = diff_page(diff, offset)
    if cached:  # the index shows a file as it stands only if nothing of it is unstaged
        before |= {key: UNSEEN for key, entry in change.uncommitted.items() if entry.code[1] != "."}
    if offset == 1:
        call.shown.note_undone(workdir, scope, change.files)
    call.shown.note_diff(workdir, finished_in(diff, offset, offset + page[-1].count("\n")), before)
    return Reply(*page, warnings=[verdict, briefing.submodule_note(workdir)])


def diff_page(diff: Masked, offset: int = 1, room: int = PAGE) -> list[str]:
    lines = text.lines_of(diff)
    shown = []
    for line in lines[offset - 1 :]:
        line = shortened(line, 2000)
        if (room := room - len(line) - 1) < 0:
            break
        shown.append(line)
    last = offset + len(shown) - 1
    if len(shown) == len(lines):
        return [Masked("\n".join(shown)) or "No differences."]
    onward = f"; next offset: {last + 1}" if last < len(lines) else ""
    return [f"Diff lines {offset}-{last} of {len(lines)}{onward}", Masked("\n".join(shown))]


@tool("reads")
def git_log(call: ToolCall, count: Annotated[int, Field(ge=1, le=200)] = 15, path: str = "") -> Reply:
    """Recent commits, of the project or of one path."""
    git = call.project.require_git()
    if call.project.baseline().head is None:
        return Reply("There are no commits yet.")
    key = call.workdir.key(call.workdir.path(path, follow=False))
    log = git.paths(
        "log", "-z", f"--max-count={count}", "--format=%h %as %an: %s", "--", *filter(None, [key])
    )
    if not log and not os.path.lexists(call.project.root / key):
        raise UserError(f"{path} doesn't exist, and never did. Check the path.")
    return Reply(*map(one_line, log or ["No commit has changed that path."]), rest="Lower `count`.")
