"""Commits the named files, or what assistants changed, and no others. What else is staged stays staged."""

from collections.abc import Sequence
from dataclasses import dataclass

from cheap_labor.base import files, settings
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, listed, one_line
from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.edits import replace
from cheap_labor.edits.commit_choice import CommitChoice, by_authors
from cheap_labor.edits.commit_secrets import possible_secrets
from cheap_labor.files import file_list
from cheap_labor.git import operations
from cheap_labor.git.commit import commit_only
from cheap_labor.git.hooks import hooks_run_by_a_commit
from cheap_labor.git.listings import staged_differences
from cheap_labor.guard import judge, messages
from cheap_labor.guard.decision import Decision
from cheap_labor.history.live import MINING
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import MASK
from cheap_labor.timeline.timeline import Timeline


@dataclass(frozen=True)
class PreparedCommit:
    """`left` are the changed files that stay uncommitted. `place` is the branch, in words."""

    message: str
    keys: list[str]
    untracked: list[str]
    left: list[str]
    place: str
    decision: Decision
    request: ApprovalRequest


@dataclass(frozen=True)
class MadeCommit:
    short_id: str
    prepared: PreparedCommit


def prepare(
    timeline: Timeline, workdir: Workdir, message: str, typed: Sequence[str] | None
) -> PreparedCommit:
    """Raises if the guard denies the commit, or if it would add a secret."""
    git = workdir.project.require_git()
    if not message.strip() or "\0" in message or replace.MASK_START in message:
        raise UserError(f"The commit message is blank, or holds a NUL or {MASK}. Write a plain one.")
    if typed is not None and not typed:
        raise UserError(
            "`files` is empty. Name the files, or leave `files` out to commit what assistants changed."
        )
    if operations.under_way(git):
        raise UserError("A merge, rebase or similar is under way. The user must finish it first.")
    change = workdir.project.change()
    # A file that was staged as new and then deleted is in neither HEAD nor the work tree.
    changed = [
        key for key, entry in change.uncommitted.items() if file_list.is_listed(key) and entry.code != "AD"
    ]
    keys: list[str] = []
    for name in typed or ["."]:
        if not (below := workdir.keys_below(changed, workdir.path(name, follow=False))):
            raise UserError(f"There is nothing to commit in {name}: it is unchanged, ignored or missing.")
        keys += [key for key in below if key not in keys]
    choice = CommitChoice(keys)
    if typed is None:
        with timeline.opened() as ledger:
            choice = by_authors(ledger, workdir, change, keys)
        keys = choice.taken
    if not keys:
        raise UserError(
            f"Nothing was committed: no assistant changed {one_line(listed(choice.left))}. "
            "If the user wants those committed, name them in `files`."
        )
    if settings.current().strict and not workdir.project.await_history(judge.PATIENCE_SECONDS):
        raise UserError(f"{MINING} Strict mode needs it, so nothing was committed. Try again shortly.")
    decision = judge.judge_finally(workdir.project, change, [key for key in keys if key in change.files])
    if decision.action == "deny":
        raise UserError(f"{messages.text(decision)}\nNothing was committed. {messages.way_out(decision)}")
    doubts = possible_secrets(workdir, keys, change.baseline.head)
    hooks = hooks_run_by_a_commit(git)
    place = change.baseline.branch or "a detached HEAD"
    title = f"Commit {count(len(keys), 'file')} to {place}"
    restaged = [key for key in keys if change.uncommitted[key].has_other_version_staged]
    detail = []
    if hooks:
        title += ", running its hooks"
        detail.append(f"This runs, unsandboxed: {', '.join(hooks)}")
    if doubts:
        detail.append(f"These add what may be a password: {listed(doubts)}")
    if choice.mixed:
        detail.append(f"These also hold your own edits: {one_line(listed(choice.mixed, 30))}")
    if restaged:
        detail.append(f"This replaces the versions that you staged of: {one_line(listed(restaged, 30))}")
    detail.append(f"Message: {message.strip()}")
    detail += [one_line(f"{change.uncommitted[key].code} {key}") for key in keys]

    def fingerprint() -> object:
        baseline = workdir.project.baseline()
        contents = [files.digest(git.folder / place) for place in (*keys, *hooks_run_by_a_commit(git))]
        staged = staged_differences(git)
        return baseline.head, baseline.branch, contents, [staged.get(key) for key in keys]

    request = ApprovalRequest(
        workdir.folder,
        title,
        "\n".join(detail),
        even_in_auto=bool(hooks or doubts or choice.mixed or restaged),
        fingerprint=fingerprint,
    )
    untracked = [key for key in keys if change.uncommitted[key].code[1] == "?"]
    return PreparedCommit(message, keys, untracked, choice.left, place, decision, request)


def perform(workdir: Workdir, commit: PreparedCommit) -> MadeCommit:
    try:
        short_id = commit_only(workdir.project.require_git(), commit.message, commit.keys, commit.untracked)
    finally:
        workdir.project.changed.emit()
    return MadeCommit(short_id, commit)
