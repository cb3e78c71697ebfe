"""Commands on line findings."""

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count
from cheap_labor.guard import line_findings
from cheap_labor.lsp.commands.call import CommandCall
from cheap_labor.lsp.dialogs import Choice


def dismiss(call: CommandCall) -> None:
    path, line = (call.path, call.target.line) if call.target.line else _pick(call)
    line_findings.dismiss(call.project, path, line)


def restore(call: CommandCall) -> None:
    restored = line_findings.restore_dismissed(call.project)
    call.dialogs.say(f"Restored {count(restored, 'dismissed finding')}.")


def _pick(call: CommandCall) -> tuple[str, int]:
    choices = [
        Choice((each.path, each.line), f"{each.path}:{each.line}", each.message, "warning")
        for each in call.project_view.decision.line_findings
    ]
    if not choices:
        raise UserError("The current change has no line finding, so there is none to dismiss.")
    return call.dialogs.pick("Which line needs no change?", choices)
