"""`review_record`."""

import json
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import listed, one_line
from cheap_labor.mcp.files import Strings
from cheap_labor.mcp.replies import Reply
from cheap_labor.mcp.tool import ToolCall, tool
from cheap_labor.project.workdir import Workdir
from cheap_labor.review import freshness, receipts
from cheap_labor.review.verdict import ADVISORY, MOST_FINDINGS, PassOrBlock, ReviewFinding, Verdict

_LARGEST = 200_000


@tool("adds")
def review_record(
    call: ToolCall,
    verdict: PassOrBlock,
    findings: Annotated[list[ReviewFinding] | None, Field(max_length=MOST_FINDINGS)] = None,
    checked: Strings | None = None,
    gaps: Strings | None = None,
) -> Reply:
    """Record your review of what git_diff last showed, for the user's editor."""
    workdir, project = call.workdir, call.project
    keyed = [_keyed(workdir, finding) for finding in findings or ()]
    given = Verdict(verdict=verdict, findings=keyed, evidence=[], checked=checked or [], gaps=gaps or [])
    if len(json.dumps(given.model_dump())) > _LARGEST:
        raise UserError(f"The review is over {_LARGEST:,} characters. Shorten it.")
    change = project.change()
    base = change.baseline.base if change.baseline.committed else None
    look = f'git_diff(since="{base[:12]}")' if base else "git_diff"
    files = call.shown.reviewed(workdir.keys_below(change.files), [each.path for each in keyed])
    if not files:
        raise UserError(f"This chat has seen none of the change, so nothing was recorded. Read {look} first.")

    subject = receipts.Subject(reviewer="ChatGPT", provider="chatgpt", files=files)
    folder = receipts.begin(project, subject, {"shown": sorted(files)}, json.dumps(files, sort_keys=True))
    receipts.keep_response(folder, given.model_dump())
    review = freshness.assess(project, change, receipts.complete(project, folder, subject, given))
    return Reply(f"Recorded {review.headline}.", ADVISORY, warnings=list(_doubts(workdir, review, look)))


def _keyed(workdir: Workdir, finding: ReviewFinding) -> ReviewFinding:
    if not finding.path:
        return finding
    return finding.model_copy(update={"path": workdir.key(workdir.path(finding.path, follow=False))})


def _doubts(workdir: Workdir, review: freshness.Review, look: str) -> Iterator[str]:
    """Why the review isn't current. `look` is the call that would show the whole change."""
    doubts = {
        "Changed since you saw them": review.stale,
        "Changed, but never shown to you": review.unreviewed,
    }
    for doubt, keys in doubts.items():
        if names := [one_line(key.removeprefix(workdir.prefix)) for key in workdir.keys_below(sorted(keys))]:
            yield f"{doubt}: {listed(names)}. Read {look}, then record again."
