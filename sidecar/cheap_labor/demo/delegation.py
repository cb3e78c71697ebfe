"""The same change, handed to the user's real Codex. Its model is scripted, so no account or quota is used."""

import os
import sys
from collections.abc import Iterator

from cheap_labor.base import environment
from cheap_labor.codex.jobs import prompts
from cheap_labor.demo import fake_model
from cheap_labor.demo.delivery import CHARGE, LABEL, REFUND, DemoEdit, patch
from cheap_labor.demo.fixture import INVOICE, PRICING, REFUNDS
from cheap_labor.demo.stage import Stage, expect, field
from cheap_labor.demo.story import Line, finding
from cheap_labor.git.gateway import Git

_PLAN = f"Charge 450 cents for delivery in {PRICING}. Show it in {INVOICE}, and refund it in {REFUNDS}.\n"
_TESTS = [os.path.basename(sys.executable), "-B", "-m", "unittest"]
_SLIP = REFUND._replace(replace=REFUND.replace.replace("delivery", "postage"))
_REPAIR = DemoEdit(REFUNDS, '    "postage",', '    "delivery",')


def through_codex(stage: Stage) -> Iterator[Line]:
    yield Line(
        "heading", "ChatGPT hands the work to your real Codex (its model is scripted: no quota is used)"
    )
    if environment.find_program("codex") is None:
        yield Line(
            "step", "Skipped, as Codex is not on the PATH. `npm install -g @openai/codex` installs it."
        )
        return
    finished = fake_model.say(f"Added the delivery charge.\n{prompts.COMPLETE}")
    denied, slipped, repaired = map(
        fake_model.patch, [patch(CHARGE), patch(CHARGE, LABEL, _SLIP), patch(_REPAIR)]
    )
    with fake_model.FakeModel(denied, slipped, finished, repaired, finished) as model:
        model.configure(stage.codex_home)
        probe = stage.call("run_command", command="true", access="read")
        if field(probe, "state") == "waiting":
            stage.call("job_cancel", job=field(probe, "job"))
            yield Line(
                "step", "Skipped, as Codex's sandbox doesn't start here. `cheap-labor doctor` says why."
            )
            return
        yield Line("step", "plan_write, then implement, with the project's tests to verify it")
        stage.call("plan_write", file="PLAN.md", content=_PLAN)
        reply = stage.finished(stage.call("implement", task="Carry out the plan.", verify=_TESTS))
    heard = [request.latest for request in model.requests]
    expect(len(heard) == 5, "five requests to the model", reply)
    finding(heard[1], "DENY")
    yield Line("refused", f"Codex's first patch has {PRICING} alone, and the guard sends it back.")
    expect("KeyError: 'postage'" in heard[3], "the tests to fail once", heard[3])
    yield Line("refused", "Its second has all three files, but a test fails. The failure goes back to it.")
    is_mended = field(reply, "verify") == "passed" and all(map(stage.has, (CHARGE, LABEL, REFUND)))
    expect(is_mended, "the tests to pass", reply)
    yield Line("passed", "Its third mends that. The tests pass, and the job is done.")

    yield Line("step", "git_commit, which also waits for you")
    reply = stage.approve(stage.call("git_commit", message="Charge for delivery"))
    git = Git(stage.root)
    committed = git.paths("show", "-z", "--format=", "--name-only")
    expect(committed == [INVOICE, PRICING, REFUNDS], "a commit of the three files", reply)
    yield Line("passed", f"Committed as {git.text('log', '-1', '--format=%h: %s')}")
