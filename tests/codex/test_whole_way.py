from cheap_labor.demo.delivery import DemoEdit
from cheap_labor.demo.fake_model import patch
from tests.support import fixture
from tests.support.codex import DONE, implement
from tests.support.doors import Bridge, sidecar_pid
from tests.support.fixture import CHARGE, INVOICE, LABEL, PRICING, REFUND, REFUNDS


def test_from_init_to_commit_on_the_demo_project(codex, home):
    shop = fixture.fixture_repo(home / "work" / "tea")
    chat = Bridge.armed(shop.root)
    pid = sidecar_pid()
    assert REFUNDS in chat.plan_write(file="PLAN.md", content=f"Charge for delivery in `{PRICING}`.").text

    misspelt = REFUND._replace(replace=REFUND.replace.replace("delivery", "delivry"))
    codex.model.script(
        patch(fixture.patch(CHARGE)),
        patch(fixture.patch(CHARGE, LABEL, misspelt)),
        DONE,
        patch(fixture.patch(DemoEdit(REFUNDS, '    "delivry",', '    "delivery",'))),
        DONE,
    )
    answer = implement(chat, "Follow the plan.", verify=fixture.TEST_COMMAND)

    first, denied, _, failed, _ = (request.latest for request in codex.model.requests)
    assert "Charge for delivery" in first and "def charges" in first
    assert "DENY" in denied and INVOICE in denied and REFUNDS in denied
    assert "KeyError: 'delivry'" in failed
    assert (answer.line("state"), answer.line("verify")) == ("done", "passed")
    assert f"3 files changed: {INVOICE}, {PRICING}, {REFUNDS}" in answer.text

    diff = chat.git_diff(since=answer.line("checkpoint")).text
    assert '+    "delivery",' in diff and "delivry" not in diff
    assert chat.approved(chat.git_commit(message="Charge for delivery")).line("state") == "done"
    assert shop.git("show", "--name-only", "--format=%s").split("\n") == [
        "Charge for delivery",
        "",
        INVOICE,
        PRICING,
        REFUNDS,
    ]
    assert shop.git("status", "--porcelain") == ""
    assert sidecar_pid() == pid
