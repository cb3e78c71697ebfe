"""Errors of Codex's schema that a scripted model can't bring about."""

import pytest

from cheap_labor.codex.jobs import progress


@pytest.mark.parametrize(
    ("info", "state", "words"),
    [
        ("sessionBudgetExceeded", "incomplete", "quota ran out"),
        ("projectSpendLimitExceeded", "incomplete", "quota ran out"),
        ("sandboxError", "failed", "cheap-labor doctor"),
        ({"responseStreamDisconnected": {"httpStatusCode": None}}, "failed", "Check the connection"),
        ({"httpConnectionFailed": {"httpStatusCode": 429}}, "failed", "Try again shortly"),
        ({"somethingNew": "401"}, "failed", "request failed: It broke."),
        (None, "failed", "request failed: It broke."),
    ],
)
def test_a_failed_turn_names_its_cause(info, state, words):
    outcome = progress.failure({"status": "failed", "error": {"message": "It broke", "codexErrorInfo": info}})
    assert outcome.state == state and words in outcome.text
