"""Commands on reviews: run one by API, and open a receipt."""

from lsprotocol.types import MessageType

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count
from cheap_labor.lsp.commands.call import CommandCall
from cheap_labor.lsp.dialogs import Choice
from cheap_labor.lsp.views.rows import clock, joined
from cheap_labor.review import receipts, reviewer
from cheap_labor.review.providers import Unavailable
from cheap_labor.review.verdict import ADVISORY


def review(call: CommandCall) -> None:
    project, dialogs = call.project, call.dialogs
    try:
        with dialogs.progress("Preparing the review"):
            prepared = reviewer.prepare(project, call.client.env)
        detail = f"This sends {prepared.summary}, at your API key's cost."
        dialogs.confirm(f"Send the change to {prepared.provider.name} for a review?", detail, "Send")
        with dialogs.progress(f"{prepared.provider.name} is reviewing the change"):
            verdict = reviewer.send(prepared).verdict
    except Unavailable as error:
        dialogs.say(f"Review UNAVAILABLE. {error}", MessageType.Warning)
    else:
        dialogs.say(f"Review: {verdict.verdict}, with {count(len(verdict.findings), 'finding')}. {ADVISORY}")


def open_receipt(call: CommandCall) -> None:
    choices = [
        Choice(each, joined(each.verdict.verdict, clock(each.time.timestamp())), each.reviewer, "output")
        for each in receipts.listed(call.project)
        if call.target.id in ("", each.folder.name)
    ]
    if not choices:
        raise UserError("There is no review receipt yet. Run a review, or ask ChatGPT for one.")
    receipt = call.dialogs.pick_if_several("Open which receipt?", choices)
    verdict = receipt.folder / "verdict.json"
    call.dialogs.open(call.folder.uri(verdict.relative_to(call.folder.root).as_posix()))
