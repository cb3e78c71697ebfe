"""One change meets the same guard through every door. Each outcome is checked before it is told."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cheap_labor.demo.delivery import CHARGE, LABEL, REFUND, RENAME, REWORDING, patch
from cheap_labor.demo.fixture import INVOICE, PRICING, REFUNDS
from cheap_labor.demo.stage import Stage, expect, field
from cheap_labor.git.gateway import Git


class Line(NamedTuple):
    """One line of the narration. A "quote" is the product's own words."""

    kind: Literal["heading", "step", "quote", "refused", "passed"]
    text: str


def finding(reply: str, label: str) -> str:
    """The guard's line on the fragile file, which must name both partners."""
    line = next((line for line in reply.splitlines() if f"{label}: {PRICING}" in line), "")
    expect(INVOICE in line and REFUNDS in line, f"{label} on {PRICING}, naming its partners", reply)
    return line[line.index(label) :]


def by_hand(stage: Stage) -> Iterator[Line]:
    yield Line("heading", f"You add a delivery charge to {PRICING}")
    stage.save(CHARGE)
    yield Line("step", "cheap-labor check --verify")
    denial = finding(stage.cli("check", "--verify", code=2), "DENY")
    expect("[VERIFIED]" in denial, "the evidence to reproduce", denial)
    yield Line("quote", denial)
    yield Line("refused", "Denied. VERIFIED means that git was asked again, and its history says so.")
    Git(stage.root).run("restore", PRICING)


def through_the_hook(stage: Stage) -> Iterator[Line]:
    yield Line("heading", "Codex's hook is asked about the same change")
    yield Line("step", f"a patch to {PRICING} alone")
    answer = stage.hook(patch(CHARGE))
    expect(answer.get("permissionDecision") == "deny", "the hook to deny the patch", answer)
    finding(answer["permissionDecisionReason"], "DENY")
    yield Line("refused", "Denied, with the same evidence.")
    yield Line("step", "a patch to all three files")
    answer = stage.hook(patch(CHARGE, LABEL, REFUND))
    expect("permissionDecision" not in answer, "the hook to let the patch through", answer)
    finding(answer.get("additionalContext", ""), "WARN")
    yield Line("passed", "Allowed, with a warning that the file is fragile.")


def through_the_bridge(stage: Stage) -> Iterator[Line]:
    yield Line("heading", "ChatGPT tries it over the bridge (the demo makes its calls)")
    stage.cli("allow", str(stage.root))
    stage.token = field(stage.call("init", project=str(stage.root)), "session_token")
    stage.call("checkpoint", note="before the delivery charge")

    yield Line("step", f"edit_file on {PRICING}")
    finding(stage.call("edit_file", refused=True, **CHARGE._asdict()), "DENY")
    expect(not stage.has(CHARGE), "the file to be untouched", stage.read(PRICING))
    yield Line("refused", "Denied, and the file is untouched.")

    yield Line("step", "edit_pack on all three files")
    edits = (CHARGE, LABEL, REFUND)
    reply = stage.call("edit_pack", edits=[edit._asdict() for edit in edits])
    expect(all(map(stage.has, edits)), "all three files to change", reply)
    yield Line("passed", "Written, with no Codex quota spent.")

    yield Line("step", "git_diff, then review_record")
    stage.call("git_diff")
    reply = stage.call("review_record", verdict="PASS", checked=["the charge is invoiced and refunded"])
    expect(reply.startswith("Recorded PASS."), "a current review", reply)
    yield Line("passed", "The review is kept as a receipt, bound to the content that was shown.")


def with_a_line_finding(stage: Stage) -> Iterator[Line]:
    yield Line("heading", "ChatGPT renames a function, and forgets its caller")
    yield Line("step", f"edit_file on {RENAME.path}")
    reply = stage.call("edit_file", **RENAME._asdict())
    found = re.search(rf"{re.escape(PRICING)}:\d+: .*percent_off.*", reply)
    expect(found, f"a finding on the line of {PRICING} that calls it", reply)
    yield Line("quote", found[0] if found else "")
    yield Line("passed", "Written, and the guard names the line that is now broken. No rule was needed.")


def with_an_undo(stage: Stage) -> Iterator[Line]:
    yield Line("heading", f"Meanwhile you reword a label in {INVOICE}. Then ChatGPT undoes its work")
    stage.save(REWORDING)
    yield Line("step", "rollback")
    reply = stage.call("rollback")
    expect(not any(map(stage.has, (CHARGE, LABEL, REFUND, RENAME))), "ChatGPT's edits to be gone", reply)
    expect(stage.has(REWORDING), "your edit to stay", stage.read(INVOICE))
    yield from (Line("quote", line) for line in reply.splitlines())
    yield Line("passed", "Its edits to four files are gone. Yours stays, though it is in one of them.")
    Git(stage.root).run("restore", INVOICE)
