"""Every command, by the name that follows `cheapLabor.`. extension/package.json puts them in menus."""

from collections.abc import Callable

from cheap_labor.lsp.commands import (
    browsing,
    checkpoints,
    explaining,
    reviews,
    rules,
    upkeep,
    verifying,
    work,
)
from cheap_labor.lsp.commands.call import Call

Command = Callable[[Call], None]

COMMANDS: dict[str, Command] = {
    "open": browsing.open_file,
    "openDiff": browsing.open_diff,
    "openChange": browsing.open_change,
    "chooseBase": browsing.choose_base,
    "explain": explaining.explain,
    "waive": rules.waive,
    "verify": verifying.verify,
    "verifyAll": verifying.verify_all,
    "markFragile": rules.mark_fragile,
    "keepPair": rules.keep_pair,
    "showApproval": work.show_approval,
    "approve": work.approve,
    "approveAlways": work.approve_always,
    "deny": work.deny,
    "showJob": work.show_job,
    "cancelJob": work.cancel_job,
    "openJobChange": checkpoints.open_job_change,
    "checkpoint": checkpoints.take,
    "compare": checkpoints.compare,
    "restore": checkpoints.restore,
    "review": reviews.review,
    "openReceipt": reviews.open_receipt,
    "runTests": upkeep.run_tests,
    "generate": upkeep.generate,
}
