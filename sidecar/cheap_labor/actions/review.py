"""Records a chat's review, bound to the content that the chat was shown."""

import json
from dataclasses import asdict, dataclass

from cheap_labor.base.errors import UserError
from cheap_labor.git import commit_range
from cheap_labor.project.project import Project
from cheap_labor.project.workdir import Workdir
from cheap_labor.review import freshness, receipts, scope
from cheap_labor.review.receipts import ReviewedCommits
from cheap_labor.review.scope import Digests
from cheap_labor.review.seen_files import SeenCommits, SeenFiles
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
    if seen.commits:
        call = f"git_diff(rev={json.dumps(seen.commits.commits.label)})"
        files, commits = _of_commits(project, seen.commits)
    else:
        call = "git_diff"
        if change.baseline.committed and change.baseline.base:
            call = f'git_diff(since="{change.baseline.base[:12]}")'
        changed, cited = workdir.keys_below(change.files), [finding.path for finding in findings]
        files, commits = seen.reviewed(workdir, change.baseline.base, changed, cited), None
    if not files:
        raise UserError(
            f"No file of the change has been shown whole, so nothing was recorded. Read {call} first."
        )

    subject = receipts.Subject(reviewer="ChatGPT", provider="chatgpt", files=files, commits=commits)
    folder = receipts.begin(project, subject, {"shown": sorted(files)}, json.dumps(files, sort_keys=True))
    receipts.keep_response(folder, verdict.model_dump())
    receipt = receipts.complete(project, folder, subject, verdict)
    return RecordedReview(freshness.assess(project, change, receipt), call)


def _of_commits(project: Project, seen: SeenCommits) -> tuple[Digests, ReviewedCommits]:
    git = project.require_git()
    unseen = sorted(set(commit_range.changed_keys(git, seen.commits)) - seen.keys)
    files = scope.digests_at(git, seen.commits.new, sorted(seen.keys))
    return files, ReviewedCommits(**asdict(seen.commits), unseen=unseen)


def _with_key(workdir: Workdir, finding: ReviewFinding) -> ReviewFinding:
    if not finding.path:
        return finding
    return finding.model_copy(update={"path": workdir.key(workdir.path(finding.path, follow=False))})
