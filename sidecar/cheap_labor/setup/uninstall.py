"""Taking out what `install` put in."""

from collections.abc import Iterator
from pathlib import Path

from cheap_labor.actions.revoke import revoke
from cheap_labor.base.check_result import CheckResult
from cheap_labor.base.errors import UserError, explain
from cheap_labor.base.phrases import listed
from cheap_labor.consent import grants
from cheap_labor.launch import control
from cheap_labor.launch.control_calls import Calls
from cheap_labor.setup import extension, installed
from cheap_labor.setup.codex_config import NAME, CodexConfig


def from_repository(root: Path) -> Iterator[CheckResult]:
    try:
        yield from unregister(root)
    except (UserError, OSError) as error:
        yield CheckResult("config", "fail", explain(error))
    if installed.made_grant(root):
        if root in grants.allowed_folders():
            _withdraw_grant(root)
            yield CheckResult("folder", "ok", f"Withdrew ChatGPT's access to {root}.")
        installed.note(root, made_grant=False)


def still_allowed(root: Path) -> Iterator[CheckResult]:
    if allowed := grants.covering(root):
        detail = f"ChatGPT can still open it, as you allowed {allowed}."
        yield CheckResult("folder", "warn", detail, "`cheap-labor revoke` ends that.")


def from_editor() -> CheckResult:
    try:
        extension.editor_cli()
    except UserError as error:
        return CheckResult("extension", "warn", "UNAVAILABLE, so it was not removed.", str(error))
    try:
        return CheckResult("extension", "ok", "Removed." if extension.uninstall() else "It wasn't installed.")
    except UserError as error:
        return CheckResult("extension", "fail", str(error), "Remove it in the Extensions view.")


def unregister(root: Path) -> Iterator[CheckResult]:
    config = CodexConfig(root)
    if not config.has_ours:
        yield CheckResult("config", "ok", f"{root / NAME} holds nothing that we wrote.")
        return
    removal = config.remove()
    yield CheckResult("config", "ok", f"Removed our tables from {root / NAME}.")
    if removal.commented_out:
        names = listed([each.partition("=")[0].strip() for each in removal.commented_out])
        yield CheckResult("config", "warn", f"Your own lines in our tables stay there as comments: {names}.")
    if removal.moved_hooks:
        detail = "Your own hooks moved up, and Codex trusts a hook by its position."
        yield CheckResult("trust", "warn", detail, "Type /hooks in Codex to trust them again.")


def _withdraw_grant(root: Path) -> None:
    """Revokes `root`, and keeps the grants that the user made for folders below it."""
    theirs = [folder for folder in grants.allowed_folders() if root in folder.parents]
    if control.call_if_running(Calls.revoke, folder=str(root)) is None:
        revoke(root, jobs=None)
    for folder in theirs:
        grants.allow(folder)
