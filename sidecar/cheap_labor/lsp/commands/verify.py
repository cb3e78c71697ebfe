"""Commands that run the recorded evidence again."""

from collections.abc import Sequence

from lsprotocol.types import MessageType

from cheap_labor.base.phrases import count, listed
from cheap_labor.evidence.verify import Verification
from cheap_labor.guard import judge
from cheap_labor.guard.decision import Decision, describe
from cheap_labor.lsp.commands import rules
from cheap_labor.lsp.commands.call import CommandCall


def verify(call: CommandCall) -> None:
    if call.target.path:
        verify_files(call, [call.target.path])
    else:
        verify_all(call)


def verify_all(call: CommandCall) -> None:
    """For a view's title, whose buttons VS Code hands the focused row."""
    verify_files(call, list(call.project_view.fragile))


def verify_files(call: CommandCall, paths: Sequence[str]) -> None:
    rules.require_readable(call)
    recorded = Decision([describe(path, call.project_view.evidence) for path in paths])
    with call.dialogs.progress("Verifying evidence"):
        checked = judge.verified(call.project, recorded)
    results = {
        observation: verification
        for each in checked.assessments
        for observation, verification in zip(each.evidence, each.verifications, strict=True)
    }
    call.folder.note_verified(call.project_view.change.baseline.head, results)
    call.project.changed.emit()
    call.dialogs.say(*_outcome([result for observation, result in results.items() if observation.command]))


def _outcome(results: Sequence[Verification]) -> tuple[str, MessageType]:
    if not results:
        return "This evidence records no command, so there is nothing to verify.", MessageType.Info
    failures = [result.note for result in results if not result.reproduced]
    tally = f"{len(results) - len(failures):,} of {count(len(results), 'evidence command')} reproduced."
    if not failures:
        return tally, MessageType.Info
    return f"{tally} Not verified: {listed(list(dict.fromkeys(failures)), 3)}.", MessageType.Warning
