"""Records a chat's review, bound to the content that the chat was shown."""

import json
from dataclasses import dataclass

from cheap_labor.base.errors import UserError
from cheap_labor.project.workdir import Workdir
from cheap_labor.review import freshness, receipts
from cheap_labor.review.seen_files import SeenFiles
from cheap_labor.review.verdict import ReviewFinding, Verdict

_LARGEST = 200_000


@dataclass(frozen=True)
class RecordedReview:
    """`whole_change_call` is the call of git_diff that would show all of the change."""

    review: freshness.Review
    whole_change_call: str


def record(workdir: Workdir, seen: SeenFiles, given: Verdict) -> RecordedReview:
    """The paths in `given` are as the chat typed them."""
    project = workdir.project
    findings = [_with_key(workdir, finding) for finding in given.findings]
    verdict = given.model_copy(update={"findings": findings})
    if len(json.dumps(verdict.model_dump())) > _LARGEST:
        raise UserError(f"The review is over {_LARGEST:,} characters. Shorten it.")
    change = project.change()
    call = "git_diff"
    if change.baseline.committed and change.baseline.base:
        call = f'git_diff(since="{change.baseline.base[:12]}")'
    files = seen.reviewed(workdir.keys_below(change.files), [finding.path for finding in findings])
    if not files:
        raise UserError(f"This chat has seen none of the change, so nothing was recorded. Read {call} first.")

    subject = receipts.Subject(reviewer="ChatGPT", provider="chatgpt", files=files)
    folder = receipts.begin(project, subject, {"shown": sorted(files)}, json.dumps(files, sort_keys=True))
    receipts.keep_response(folder, verdict.model_dump())
    receipt = receipts.complete(project, folder, subject, verdict)
    return RecordedReview(freshness.assess(project, change, receipt), call)


def _with_key(workdir: Workdir, finding: ReviewFinding) -> ReviewFinding:
    if not finding.path:
        return finding
    return finding.model_copy(update={"path": workdir.key(workdir.path(finding.path, follow=False))})
