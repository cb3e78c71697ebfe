"""The model, the quota, the limits on a job, and every way that Codex can fail."""

import base64
import json
import re
import subprocess
import sys
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from cheap_labor.codex import quota
from cheap_labor.demo.fake_model import ModelReply, say, shell
from tests.support.codex import DONE, ended, implement, processes_in
from tests.support.doors import cli


def quota_headers(percent, resets_at):
    prefix = "x-codex-primary-"
    return {f"{prefix}used-percent": percent, f"{prefix}window-minutes": 300, f"{prefix}reset-at": resets_at}


def edit_catalog(codex, change):
    """Gives Codex a list of models that `change` has edited."""
    bundled = subprocess.run(
        ["codex", "debug", "models", "--bundled"], capture_output=True, check=True
    ).stdout
    models = {model["slug"]: model for model in json.loads(bundled)["models"]}
    change(models)
    (codex.home / "catalog.json").write_text(json.dumps({"models": list(models.values())}))
    codex.config.write_text(f'model_catalog_json = "{codex.home}/catalog.json"\n' + codex.config.read_text())


def test_the_model_is_pinned_over_the_users_costly_defaults(bridge, codex):
    costly = 'model = "gpt-6.2-sol"\nmodel_reasoning_effort = "xhigh"\nservice_tier = "fast"\n'
    codex.config.write_text(costly + codex.config.read_text())
    codex.model.script(DONE, DONE, DONE)
    ended(bridge, bridge.codex_reply(job=implement(bridge).line("job"), prompt="More."))
    cli("config", "model", "gpt-5.6-luna")
    cli("config", "effort", "low")
    implement(bridge)
    sent = [(each.body["model"], each.body["reasoning"]["effort"]) for each in codex.model.requests]
    assert sent == [("gpt-6-luna", "medium"), ("gpt-6-luna", "medium"), ("gpt-5.6-luna", "low")]
    assert all(each.body.get("service_tier") in (None, "default") for each in codex.model.requests)


def test_another_model_needs_approval_each_time(bridge, codex):
    cli("mode", "auto")
    codex.model.script(say("An answer."))
    waiting = bridge.deep_explore(question="Why?", model="gpt-6-sol")
    assert not codex.model.requests
    assert ended(bridge, bridge.approved(waiting)).line("state") == "done"
    assert codex.model.requests[0].body["model"] == "gpt-6-sol"
    assert bridge.codex_reply(job=waiting.line("job"), prompt="And?").line("state") == "waiting"


def test_an_unknown_model_or_effort_starts_nothing(bridge, codex):
    assert "gpt-6-luna" in bridge.approved(bridge.implement(task="Do it.", model="gpt-typo")).text
    cli("config", "effort", "hardest")
    assert "no effort `hardest`" in bridge.refused("implement", task="Do it.")
    assert not codex.model.requests


def test_a_retired_model_gives_way_to_its_successor(bridge, codex):
    cli("config", "model", "gpt-5.6-luna")
    codex.model.script(DONE, DONE)
    implement(bridge)
    edit_catalog(codex, lambda models: models.pop("gpt-5.6-luna"))
    assert "listed successor, gpt-6-luna" in implement(bridge, task="Again.").text
    assert codex.model.requests[1].body["model"] == "gpt-6-luna"


def test_a_retired_model_with_no_known_successor_says_what_to_choose(bridge, codex):
    cli("config", "model", "gpt-5.6-luna")
    edit_catalog(codex, lambda models: models.pop("gpt-5.6-luna"))
    refusal = bridge.refused("implement", task="Do it.")
    assert "no longer offers gpt-5.6-luna" in refusal and "gpt-6-luna" in refusal
    assert not codex.model.requests


def test_a_job_stops_at_its_token_budget(bridge, codex):
    cli("config", "token_budget", "1000")
    codex.model.script(*(replace(shell("sleep 0.3"), input_tokens=600) for _ in range(20)), DONE)
    answer = implement(bridge)
    assert answer.line("state") == "incomplete" and "budget of 1,000 tokens" in answer.text
    assert codex.model.steps


def test_a_codex_that_never_finishes_is_stopped(bridge, codex, guarded):
    cli("config", "job_minutes", "0.05")
    over = threading.Event()
    codex.model.script(lambda _: over.wait(120) and DONE)
    try:
        answer = implement(bridge)
    finally:
        over.set()
    assert answer.line("state") == "incomplete" and "didn't finish in 0.05 minutes" in answer.text
    assert not processes_in(guarded.root)


def test_exhausted_quota_ends_the_job_and_starts_no_other(bridge, codex):
    resets_at = int(time.time()) + 3600
    error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}
    codex.model.script(
        shell("touch half"), ModelReply(status=429, error=error, headers=quota_headers(100, resets_at))
    )
    answer = implement(bridge)
    assert answer.line("state") == "incomplete" and "quota ran out" in answer.text and "half" in answer.text
    assert f"exhausted until {quota.moment(resets_at)}" in bridge.refused("implement", task="Another.")
    assert len(codex.model.requests) == 2


def log_in(codex):
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "test", "chatgpt_user_id": "user"}
    claims = {"exp": int(time.time()) + 86400, "https://api.openai.com/auth": account}
    made_up = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"
    tokens = {"id_token": made_up, "access_token": made_up, "refresh_token": "none", "account_id": "test"}
    login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}
    (codex.home / "auth.json").write_text(json.dumps(login))


def test_the_backends_own_verdict_outranks_the_percentages(bridge, codex):
    log_in(codex)

    def report(percent, allowed=True, **verdict):
        window = {"used_percent": percent, "limit_window_seconds": 18000, "reset_after_seconds": 3600}
        window["reset_at"] = int(time.time()) + 3600
        limit = {"allowed": allowed, "limit_reached": not allowed, "primary_window": window}
        account = {"plan_type": "plus", "account_id": "test", "user_id": "user"}
        codex.model.quota_page = account | {"rate_limit": limit} | verdict

    report(40, spend_control={"reached": True})
    assert "the spending limit is reached" in bridge.refused("implement", task="Do it.")
    assert "the spending limit is reached" in cli("usage").stdout
    report(40, rate_limit_reached_type={"type": "workspace_member_credits_depleted"})
    assert "workspace member credits depleted" in bridge.refused("implement", task="Do it.")
    report(40, allowed=False)
    assert "allows no more usage" in bridge.refused("implement", task="Do it.")
    assert not codex.model.requests

    report(100)
    codex.model.script(say("An answer."))
    assert ended(bridge, bridge.deep_explore(question="Why?")).line("state") == "done"


def test_doctor_says_when_the_pinned_model_has_a_successor(codex, home):
    assert "gpt-6-luna, with medium effort" in cli("doctor", cwd=home, code=None).stdout
    cli("config", "model", "gpt-5.6-luna")
    assert "lists gpt-6-luna as the successor" in cli("doctor", cwd=home, code=None).stdout


def test_a_logged_in_codex_is_asked_for_its_quota_before_each_job(bridge, codex):
    log_in(codex)
    resets_at = int(time.time()) + 3600
    window = {
        "used_percent": 100,
        "limit_window_seconds": 604800,
        "reset_after_seconds": 3600,
        "reset_at": resets_at,
    }
    limit = {"allowed": False, "limit_reached": True, "primary_window": window}
    codex.model.quota_page = {"plan_type": "plus", "rate_limit": limit}
    assert f"exhausted until {quota.moment(resets_at)}" in bridge.refused("implement", task="Do it.")
    assert not codex.model.requests

    window["used_percent"] = 12
    limit |= {"allowed": True, "limit_reached": False}
    assert "12% of the 7-day window used" in cli("usage").stdout
    codex.model.script(DONE)
    assert implement(bridge).line("state") == "done"


def test_a_window_that_has_reset_or_credits_let_a_job_start(bridge, codex):
    credits = {"x-codex-credits-has-credits": "true", "x-codex-credits-unlimited": "false"}
    past, future = quota_headers(100, int(time.time()) - 5), quota_headers(100, int(time.time()) + 3600)
    codex.model.script(replace(DONE, headers=past), replace(DONE, headers=future | credits), DONE)
    assert [implement(bridge, task=task).line("state") for task in "ABC"] == ["done"] * 3


@pytest.mark.parametrize(("status", "cause"), [(401, "codex login"), (500, "request failed")])
def test_a_providers_error_fails_the_job(bridge, codex, status, cause):
    codex.model.script(ModelReply(status=status, error={"message": "no"}))
    answer = implement(bridge)
    assert answer.line("state") == "failed" and cause in answer.text


def test_an_unreachable_provider_fails_the_job(bridge, codex):
    codex.model.close()
    answer = implement(bridge)
    assert answer.line("state") == "failed" and "Check the connection" in answer.text


def test_a_logged_out_codex_says_to_log_in(bridge, codex):
    codex.config.write_text(codex.config.read_text() + "requires_openai_auth = true\n")
    assert "codex login" in bridge.refused("implement", task="Do it.")


def test_a_codex_that_dies_fails_the_job_and_shows_what_it_left(bridge, codex, guarded):
    def kill_codex(_):
        for process in processes_in(guarded.root):
            if process.name() == "codex" and "app-server" in process.cmdline():
                process.kill()
        return DONE

    codex.model.script(shell("touch half; sleep 300", yield_time_ms=1000), kill_codex)
    answer = implement(bridge)
    assert answer.line("state") == "failed" and "Codex exited with code 137" in answer.text
    assert "1 file changed: half" in answer.text
    assert not processes_in(guarded.root)


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap")
def test_a_sandbox_that_cant_start_fails_the_job_before_it_spends(bridge, codex, broken_sandbox):
    assert "sandbox can't start (bwrap: setting up uid map" in bridge.refused("implement", task="Do it.")
    assert not codex.model.requests


def test_usage_shows_measured_tokens_the_quota_and_free_calls(bridge, codex):
    bridge.git_status()
    bridge.run_command(command="true")
    codex.model.script(shell("true"), replace(DONE, headers=quota_headers(37, int(time.time()) + 3600)), DONE)
    job = bridge.implement(task="Count [bold]me.").line("job")
    assert bridge.codex_reply(job=job, prompt="More.").line("tokens") == "360"
    cli("stop")
    shown = cli("usage").stdout
    assert "37% of the 5-hour window used" in shown
    assert re.search(r"\d{4}-\d\d-\d\d +360 +300 +120 +60 +3\b", shown), shown
    assert re.search(rf"{job} .* shop +implement +done +360 +Count \[bold]me", shown)


@pytest.mark.parametrize(
    ("status", "code", "state", "advice"),
    [
        (400, "context_length_exceeded", "failed", "a smaller task"),
        (404, "model_not_found", "failed", "config model"),
        (429, "project_spend_limit_exceeded", "incomplete", "quota ran out"),
    ],
)
def test_a_providers_refusal_isnt_blamed_on_the_connection(bridge, codex, status, code, state, advice):
    codex.model.script(ModelReply(status=status, error={"code": code, "message": "no"}))
    answer = implement(bridge)
    assert answer.line("state") == state and advice in answer.text and "connection" not in answer.text


def test_a_partial_quota_report_keeps_what_it_leaves_out():
    week = {"usedPercent": 100, "windowDurationMins": 10080, "resetsAt": int(time.time()) + 3600}
    quota.note({"secondary": week, "credits": {"hasCredits": True, "unlimited": False}}, whole=True)
    quota.note({"primary": {"usedPercent": 5}, "secondary": None, "credits": None})
    assert [each.used_percent for each in quota.last_known().windows] == [5, 100]
    assert quota.last_known().exhausted_until is None
    quota.note({"secondary": week}, whole=True)
    assert quota.last_known().exhausted_until == week["resetsAt"]


def test_a_turn_that_the_provider_ran_on_another_model_says_so(bridge, codex):
    codex.model.script(replace(DONE, headers={"OpenAI-Model": "gpt-5.5"}))
    answer = implement(bridge)
    assert "ran this on gpt-5.5, not gpt-6-luna" in answer.text and "out) on gpt-5.5" in answer.text
