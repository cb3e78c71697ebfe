"""Commands that only show things: files, diffs, and the evidence on a file."""

import functools
import os
import re
from collections.abc import Callable

from cheap_labor.base.errors import UserError
from cheap_labor.base.git import Git
from cheap_labor.base.git_listings import differences
from cheap_labor.guard import report
from cheap_labor.guard.decision import Assessment
from cheap_labor.lsp import documents
from cheap_labor.lsp.commands import rules
from cheap_labor.lsp.commands.call import Call
from cheap_labor.lsp.dialogs import Choice
from cheap_labor.lsp.documents import FileDiff
from cheap_labor.lsp.views.rows import joined
from cheap_labor.project.baseline import changed_contents
from cheap_labor.project.change import Change

_MOST_PARTNERS, _MOST_COMMITS, _MOST_SEARCHED, _MOST_BRANCHES = 10, 12, 100, 200
_MOST_FILES = 2000
_COMMIT_ID = re.compile(r"\b[0-9a-f]{7,64}\b")

Step = Choice[Callable[[], None]]


def open_file(call: Call) -> None:
    _open(call, call.target.partner or call.path, call.target.line)


def open_diff(call: Call) -> None:
    path, change = call.target.partner or call.path, call.project.change()
    if path not in change.files:
        diffs = [_diff(call, change, each) for each in call.snapshot.changed_in(path) if each in change.files]
        return call.dialogs.show_changes(f"Changes in {path}", diffs) if diffs else _open(call, path)
    title = f"{os.path.basename(path)} ({change.baseline.label} ↔ now)"
    return call.dialogs.show_changes(title, [_diff(call, change, path)], single=True)


def open_change(call: Call) -> None:
    change = call.project.change()
    diffs = [_diff(call, change, path) for path in change.files]
    call.dialogs.show_changes(f"Changes against {change.baseline.label}", diffs)


def choose_base(call: Call) -> None:
    listing = (
        "for-each-ref",
        "--sort=-committerdate",
        f"--count={_MOST_BRANCHES}",
        "--format=%(refname:short)",
    )
    refs = call.project.require_git().text(*listing, "refs/heads", "refs/remotes", "refs/tags").splitlines()
    choices: list[Choice[str | None]] = [
        Choice(None, "Automatic", "where this branch left the default one", "wand"),
        Choice("HEAD", "HEAD", "uncommitted changes only", "git-commit"),
        Choice("", "Another revision…", icon="edit"),
        *(Choice(ref, ref, icon="git-branch") for ref in refs),
    ]
    revision = call.dialogs.pick(f"Compare with which base? Now: {call.project.baseline().label}", choices)
    if revision == "":
        revision = call.dialogs.text("Switch the base", "Name a commit, tag or branch.", ["HEAD~1", "HEAD~5"])
    call.project.choose_base(revision)


def explain(call: Call) -> None:
    """A list of the file's evidence, partners and commits. Each leads to the thing itself."""
    path, evidence = call.path, call.snapshot.evidence
    assessment = call.snapshot.describe(path)
    mined = evidence.advisor.partners(path)[:_MOST_PARTNERS] if evidence.advisor else ()
    partners = dict.fromkeys(evidence.rules.partners(path), "team rule")
    for each in mined:
        partners[each.path] = joined(
            partners.get(each.path), f"together in {each.together} of {each.changes} commits"
        )
    if not assessment.fragile and not partners:
        return call.dialogs.say(f"{path}: {report.NOTHING_RECORDED}")
    verify = functools.partial(rules.verify_files, call, [path])
    steps: list[Step] = [
        *(
            Choice(verify, each.claim, each.command or "no command to verify", "history")
            for each in assessment.evidence
        ),
        *(Choice(functools.partial(_open, call, each), each, why, "link") for each, why in partners.items()),
        *_commits(call, assessment, [commit for each in mined for commit in each.commits[:2]]),
    ]
    if assessment.fragile == "manual":
        steps.append(Choice(functools.partial(rules.open_rule, call, path), "Edit the rule", "", "edit"))
    state = f"is fragile [{assessment.tier}]" if assessment.fragile else "has partners"
    return call.dialogs.pick(joined(f"{path} {state}", assessment.reason), steps)()


def _open(call: Call, path: str, line: int | None = None) -> None:
    if not (call.folder.root / path).is_file():
        choices = [Choice(each, each, icon="file") for each in call.snapshot.files_in(path)[:_MOST_FILES]]
        if not choices:
            raise UserError(f"There is no file {path} in {call.folder.root}.")
        path = call.dialogs.pick(f"Open which file in {path}?", choices)
    call.dialogs.open(call.folder.uri(path), line)


def _diff(call: Call, change: Change, path: str) -> FileDiff:
    uri, status, base = call.folder.uri(path), change.files[path], change.baseline.base
    before = documents.at_commit(call.folder, base, path) if base and status != "added" else None
    return FileDiff(uri, before, None if status == "deleted" else uri)


def _commits(call: Call, assessment: Assessment, joint: list[str]) -> list[Step]:
    """The commits that the evidence names by id or subject. If it names none, the file's latest."""
    git = call.project.git
    if git is None or call.snapshot.change.baseline.head is None:
        return []
    quoted = " ".join(f"{each.claim} {each.command} {each.output}" for each in assessment.evidence)
    named = list(dict.fromkeys([*_COMMIT_ID.findall(quoted), *joint]))[:_MOST_COMMITS]
    with call.dialogs.progress("Reading the file's history"):
        latest = _log(git, f"--max-count={_MOST_SEARCHED}", "--", assessment.path)
    outputs = {line for each in assessment.evidence for line in (each.output or "").splitlines()}
    cited = [line for line in latest if line.split(" ", 2)[2] in outputs]
    cited += _log(git, "--no-walk", "--ignore-missing", *named, "--") if named else []
    lines = list(dict.fromkeys(cited or latest))[:_MOST_COMMITS]
    return [
        Choice(
            functools.partial(_show_commit, call, commit, subject),
            subject,
            joined(commit[:8], date),
            "git-commit",
        )
        for commit, date, subject in (line.split(" ", 2) for line in lines)
    ]


def _log(git: Git, *arguments: str) -> list[str]:
    return git.paths("log", "-z", "--format=%H %as %s", *arguments)


def _show_commit(call: Call, commit: str, subject: str) -> None:
    flags = ("--root", "--no-commit-id", "--diff-merges=first-parent")
    folder = call.folder
    diffs = [
        FileDiff(
            folder.uri(path),
            blobs.base and documents.at_commit(folder, f"{commit}^", path),
            blobs.head and documents.at_commit(folder, commit, path),
        )
        for path, blobs in changed_contents(
            differences(call.project.require_git(), "diff-tree", *flags, commit)
        ).items()
    ]
    call.dialogs.show_changes(f"{commit[:8]} {subject}", diffs)
