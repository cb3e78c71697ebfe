"""Commits the named files and no others. What else is staged stays staged."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from cheap_labor.base import files, sensitive, settings
from cheap_labor.base.errors import UserError
from cheap_labor.base.git import join_paths
from cheap_labor.base.redaction import MASK
from cheap_labor.base.secret_patterns import find_secrets
from cheap_labor.base.wording import count, listed, one_line
from cheap_labor.consent.gate import Request
from cheap_labor.guard import report
from cheap_labor.guard.decision import Decision
from cheap_labor.history.live import MINING
from cheap_labor.project import judging
from cheap_labor.workbench import git_hooks, listing, replacing, text
from cheap_labor.workbench.bench import Workbench

_SECONDS = 600.0
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


@dataclass(frozen=True)
class Commit:
    message: str
    keys: list[str]
    untracked: list[str]
    decision: Decision
    request: Request


def prepare(bench: Workbench, message: str, typed: Sequence[str] | None) -> Commit:
    """Raises if the guard denies the commit, or if it would add a secret."""
    git = bench.project.require_git()
    if not message.strip() or "\0" in message or replacing.MASK_START in message:
        raise UserError(f"The commit message is blank, or holds a NUL or {MASK}. Write a plain one.")
    if typed is not None and not typed:
        raise UserError("`files` is empty. Name the files, or leave `files` out to commit every change.")
    if any((git.directories[0] / name).exists() for name in _UNFINISHED):
        raise UserError("A merge, rebase or similar is under way. The user must finish it first.")
    change = bench.project.change()
    # A file that was staged as new and then deleted is in neither HEAD nor the work tree.
    changed = [
        key for key, entry in change.uncommitted.items() if listing.is_listed(key) and entry.code != "AD"
    ]
    keys: list[str] = []
    for name in typed or ["."]:
        if not (below := bench.keys_below(changed, bench.path(name, follow=False))):
            raise UserError(f"There is nothing to commit in {name}: it is unchanged, ignored or missing.")
        keys += [key for key in below if key not in keys]
    if settings.current().strict and not bench.project.await_history(judging.PATIENCE_SECONDS):
        raise UserError(f"{MINING} Strict mode needs it, so nothing was committed. Try again shortly.")
    decision = judging.judge_finally(bench.project, change, [key for key in keys if key in change.files])
    if decision.action == "deny":
        raise UserError(f"{report.text(decision)}\nNothing was committed. {report.way_out(decision)}")
    doubts = _possible_secrets(bench, keys, change.baseline.head)
    hooks = git_hooks.run_by_a_commit(git)
    title = f"Commit {count(len(keys), 'file')} to {change.baseline.branch or 'a detached HEAD'}"
    detail = [
        *([f"This runs, unsandboxed: {', '.join(hooks)}"] if hooks else []),
        *([f"These add what may be a password: {listed(doubts)}"] if doubts else []),
        f"Message: {message.strip()}",
        *(one_line(f"{change.uncommitted[key].code} {key}") for key in keys),
    ]

    def fingerprint() -> object:
        baseline = bench.project.baseline()
        contents = [files.digest(git.folder / place) for place in (*keys, *git_hooks.run_by_a_commit(git))]
        return baseline.head, baseline.branch, contents

    request = Request(
        bench.folder,
        title + ", running its hooks" * bool(hooks),
        "\n".join(detail),
        bool(hooks or doubts),
        fingerprint=fingerprint,
    )
    return Commit(
        message, keys, [key for key in keys if change.uncommitted[key].code[1] == "?"], decision, request
    )


def perform(bench: Workbench, commit: Commit) -> str:
    git = bench.project.require_git()
    from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
    # Hooks would inherit the variable that makes paths literal, so each path says so itself.
    env = {"GIT_LITERAL_PATHSPECS": "0"}
    if commit.untracked:
        git.run("add", "--intent-to-add", *from_stdin, stdin=join_paths(commit.untracked), trusted=True)
    try:
        literal = join_paths([f":(literal){key}" for key in commit.keys])
        arguments = ("commit", "--quiet", "--only", "--message", commit.message, *from_stdin)
        git.run(*arguments, stdin=literal, env=env, trusted=True, timeout=_SECONDS)
    except UserError:
        with suppress(UserError):
            git.run("update-index", "-z", "--force-remove", "--stdin", stdin=join_paths(commit.untracked))
        raise
    finally:
        bench.project.changed.emit()
    made = git.text("rev-parse", "--short", "HEAD")
    return f"Committed {made} with {count(len(commit.keys), 'file')}: {listed(commit.keys, 30)}"


def _possible_secrets(bench: Workbench, keys: list[str], head: str | None) -> list[str]:
    """Refuses a new key or secret file. Returns the files that add a mere password, as tests often do."""
    root, doubts = bench.project.root, []
    for key in keys:
        if os.path.islink(root / key) or not os.path.isfile(root / key):
            continue
        source = ""
        with suppress(UserError):
            source = text.read_bytes(root, key).decode(errors="replace")
        secrets = find_secrets(source, key)
        if not secrets:
            continue
        before = bench.project.content_at(head, key)
        known = (before or b"").decode(errors="replace")
        added = [secret for secret in secrets if source[secret.start : secret.end] not in known]
        # In a secret file every value is masked. Only one that is named like a secret is surely one.
        named = find_secrets(source) if sensitive.is_secret_file(key) else ()
        certain = [
            each
            for each in added
            if each.kind == "key" or any(each.start <= it.start < each.end for it in named)
        ]
        if certain := [each for each in certain if "XXXXXXXX" not in source[each.start : each.end]]:
            line = source.count("\n", 0, certain[0].start) + 1
            raise UserError(
                f"{key} holds a secret at line {line}, so nothing was committed. "
                "Leave it out with `files`, or ask the user to commit it."
            )
        doubts += [key] if added else []
    return doubts
