"""Commands on work in progress: approvals and jobs."""

from lsprotocol.types import MessageType

from cheap_labor.lsp import documents
from cheap_labor.lsp.commands.call import CommandCall
from cheap_labor.lsp.dialogs import Choice

_LONGEST_NOTICE = 600


def announce_approval(call: CommandCall) -> None:
    """The notification. It offers Approve only once all of the action has been shown."""
    approval = call.sidecar.gate.find(call.target.id)
    request = approval.request
    # A notification drops line ends, and one inside a command matters.
    lines = " ⏎ ".join(filter(str.strip, request.detail.split("\n")))
    headline = f"{request.title} (in {request.folder.name})"
    message = f"{headline}. {lines}".strip()
    if len(message) > _LONGEST_NOTICE:
        if call.dialogs.offer(headline, ["Show", "Deny"], MessageType.Warning) == "Deny":
            return deny(call)
        show_approval(call)
        message = headline
    remember = {"Always Approve": approve_always} if request.remember_as else {}
    answers = {"Approve": approve, **remember, "Deny": deny}
    return answers[call.dialogs.offer(message, list(answers), MessageType.Warning)](call)


def show_approval(call: CommandCall) -> None:
    call.dialogs.open(documents.of_approval(call.sidecar.gate.find(call.target.id)))


def approve(call: CommandCall) -> None:
    request = call.sidecar.gate.find(call.target.id).request
    choices = [Choice(number, label) for number, label in enumerate(request.choices, 1)]
    pick = call.dialogs.pick_if_several(request.title, choices) if choices else None
    call.sidecar.gate.answer(call.target.id, approve=True, pick=pick)


def approve_always(call: CommandCall) -> None:
    call.sidecar.gate.answer(call.target.id, approve=True, remember=True)


def deny(call: CommandCall) -> None:
    call.sidecar.gate.answer(call.target.id, approve=False)


def show_job(call: CommandCall) -> None:
    call.dialogs.open(documents.of_job(call.sidecar.jobs.find(call.target.id).record))


def cancel_job(call: CommandCall) -> None:
    with call.dialogs.progress("Cancelling the job"):
        call.sidecar.jobs.cancel(call.sidecar.jobs.find(call.target.id))
