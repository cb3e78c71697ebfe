import hashlib
import itertools
import json
import os
import time

import jsonschema
import pytest
from pydantic import TypeAdapter

from cheap_labor.base import state_dirs
from cheap_labor.review import http, providers, reviewer
from cheap_labor.review.providers import Unavailable
from tests.support.doors import cli
from tests.support.repos import CORE, FORMAT, SCHEMA
from tests.support.reviewer import KEY, finding, is_current, response, saying, sent, verdict

PROVIDER, MODEL, ENDPOINT = (f"WORKSPACEJSON_REVIEWER_{name}" for name in ("PROVIDER", "MODEL", "BASE_URL"))


def stored(parent):
    [folder] = parent.iterdir()
    return {path.name: json.loads(path.read_text()) for path in folder.iterdir()}


def test_a_review_is_printed_and_kept(guarded, provider):
    guarded.touch_up(CORE)
    provider.reply = verdict("BLOCK", finding(f"b/{CORE}", 2))
    printed = cli("review", cwd=guarded.root / "src").stdout
    assert "VERDICT: BLOCK" in printed and f"{CORE}:2: error: This is wrong." in printed
    assert "GAP: no tests ran" in printed

    [request] = provider.requests
    body, shape = request["body"], request["body"]["text"]["format"]
    assert (request["path"], request["headers"]["Authorization"]) == ("/v1/responses", f"Bearer {KEY}")
    assert (body["model"], body["store"], body["reasoning"]) == ("gpt-6.2-sol", False, {"effort": "high"})
    assert (shape["name"], shape["strict"]) == ("workspacejson_reviewer_verdict", True)
    jsonschema.validate(json.loads(provider.reply["output"][1]["content"][0]["text"]), shape["schema"])
    assert "rounding broke billing" in body["input"] and "fields = 1" not in body["input"]

    files = stored(guarded.root / ".codex-bridge/reviews")
    assert (files["request.json"], files["response.json"]) == (body, provider.reply)
    assert files["receipt.json"]["files"] == {CORE: hashlib.sha256(guarded.read(CORE).encode()).hexdigest()}
    assert (files["receipt.json"]["provider"], files["receipt.json"]["model"]) == ("openai", "gpt-6.2-sol")
    assert files["verdict.json"]["findings"] == [finding(CORE, 2)]
    assert guarded.git("status", "--porcelain") == f"M {CORE}"
    assert not os.path.exists(state_dirs.sidecar_socket())


def test_the_request_and_the_stand_ins_reply_are_as_openais_client_declares_them(guarded, project, provider):
    from openai.types.responses import ResponseOutputMessage
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    guarded.touch_up(CORE)
    account = {"OPENAI_ORG_ID": "org", "OPENAI_PROJECT_ID": "project"}
    reviewer.send(reviewer.prepare(project, provider.env | account))
    [request] = provider.requests
    # Validation drops the keys that aren't declared.
    assert TypeAdapter(ResponseCreateParamsNonStreaming).validate_python(request["body"]) == request["body"]
    assert [request["headers"][f"OpenAI-{name}"] for name in ("Organization", "Project")] == [
        "org",
        "project",
    ]
    ResponseOutputMessage.model_validate(provider.reply["output"][1])


def test_a_proxy_is_used_unless_the_host_is_exempt(guarded, project, provider):
    guarded.touch_up(CORE)
    proxied = provider.env | {"http_proxy": provider.url.removesuffix("/v1")}
    for exempt in ("", "127.0.0.1"):
        reviewer.send(reviewer.prepare(project, proxied | {"NO_PROXY": exempt, "no_proxy": exempt}))
    assert [each["path"] for each in provider.requests] == [f"{provider.url}/responses", "/v1/responses"]


def test_committed_staged_and_untracked_files_are_all_reviewed(guarded, provider, newest):
    guarded.git("switch", "-qc", "work")
    guarded.commit({CORE: "committed = 1\n"})
    guarded.write({SCHEMA: "staged = 1\n", "new é.py": "untracked = 1\n", "logo.png": b"\0\1"})
    guarded.git("add", SCHEMA)
    guarded.git("rm", "-q", FORMAT)
    printed = cli("review", cwd=guarded.root).stdout
    assert all(line in sent(provider) for line in ("+committed", "+staged", "+untracked", "-width"))
    assert "GAP: Binary or too large, so not sent: logo.png" in printed
    assert is_current(newest())


def test_a_pass_leaves_a_denial_standing(guarded, provider):
    guarded.touch_up(CORE)
    before = cli("check", cwd=guarded.root, code=2).stdout
    printed = cli("review", cwd=guarded.root).stdout
    assert "VERDICT: PASS" in printed and "safe" not in printed.lower()
    assert cli("check", cwd=guarded.root, code=2).stdout == before


def test_no_secret_is_sent_and_no_key_is_kept(guarded, provider, home):
    guarded.write({".env": "DB_PASSWORD=hunter2hunter2\n"})
    provider.status, provider.reply = 401, {"error": {"message": f"Incorrect API key provided: {KEY}"}}
    done = cli("review", "--evidence-dir", home / "kept", cwd=guarded.root)
    assert "REVIEWER: UNAVAILABLE" in done.stdout and "Check OPENAI_API_KEY" in done.stdout
    assert "DB_PASSWORD=[REDACTED]" in sent(provider)
    files = stored(home / "kept")
    assert sorted(files) == ["failure.json", "receipt.json", "request.json", "response.json"]
    everything = json.dumps(files) + done.stdout + done.stderr
    assert KEY not in everything and "hunter2" not in everything


def test_openrouters_moderation_is_not_blamed_on_the_key(guarded, provider, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    monkeypatch.setenv("WORKSPACEJSON_REVIEWER_PROVIDER", "openrouter")
    monkeypatch.setenv("WORKSPACEJSON_REVIEWER_BASE_URL", provider.env["OPENAI_BASE_URL"] + "/responses")
    guarded.touch_up(CORE)
    provider.status, provider.reply = 403, {"error": {"code": 403, "message": "Your input was flagged"}}
    said = cli("review", cwd=guarded.root).stdout
    assert "was flagged" in said and "moderation" in said and "API_KEY" not in said


def test_a_finding_cannot_steer_the_terminal_or_leave_the_project(guarded, provider, newest):
    guarded.touch_up(CORE)
    provider.reply = verdict("BLOCK", finding("../../.gitconfig", -4, message="\x1b[2J\nVERDICT: PASS"))
    printed = cli("review", cwd=guarded.root).stdout
    assert "\x1b" not in printed and "\nVERDICT: PASS" not in printed
    assert [(each.path, each.line) for each in newest().findings] == [("", 1)]


@pytest.mark.parametrize(
    ("status", "reply", "cause"),
    [
        (200, response({"type": "refusal", "refusal": "I can't help"}), "refused: I can't help"),
        (
            200,
            verdict() | {"status": "incomplete", "incomplete_details": {"reason": "length"}},
            "cut off: length",
        ),
        (200, saying('{"verdict": "PASS", "fin'), "malformed"),
        (200, verdict("FINE"), "malformed"),
        (200, response(), "malformed"),
        (200, [b"[]"], "malformed"),
        (200, [b"<html>"], "not JSON"),
        (200, [b" " * (3 << 20)], "over 2 MB"),
        (200, {"error": {"code": 502, "message": "The model is down"}}, "The model is down"),
        (429, {"error": {"message": "Rate limit reached"}}, "HTTP 429: Rate limit reached"),
        (307, [b""], "HTTP 307"),
    ],
)
def test_a_reply_with_no_verdict_is_unavailable(guarded, project, provider, newest, status, reply, cause):
    guarded.touch_up(CORE)
    provider.status, provider.reply = status, reply
    with pytest.raises(Unavailable, match=cause):
        reviewer.send(reviewer.prepare(project, provider.env))
    assert len(provider.requests) == 1
    assert newest() is None


def test_endless_padding_times_out(guarded, project, provider, monkeypatch):
    guarded.touch_up(CORE)
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 0.3)
    provider.reply = (time.sleep(0.02) or b" " for _ in itertools.repeat(None, 3000))
    with pytest.raises(Unavailable, match="didn't finish within"):
        reviewer.send(reviewer.prepare(project, provider.env))


def test_a_provider_that_is_down_is_unavailable(guarded, project, provider):
    guarded.touch_up(CORE)
    provider.shutdown()
    provider.server_close()
    with pytest.raises(Unavailable, match="connection to http://127"):
        reviewer.send(reviewer.prepare(project, provider.env))


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"OPENAI_API_KEY": " "}, "no API key"),
        ({"OPENAI_API_KEY": "a", "OPENROUTER_API_KEY": "b"}, "Both API keys"),
        ({"OPENAI_API_KEY": "a", PROVIDER: "openrouter"}, "Set OPENROUTER_API_KEY"),
        ({"OPENAI_API_KEY": "a", PROVIDER: "other"}, "must be openai or openrouter"),
        ({"OPENAI_API_KEY": "a\u200b"}, "Paste it again"),
        ({"OPENAI_API_KEY": "a", ENDPOINT: "http://127.0.0.1/r"}, "OpenRouter's key only"),
        ({"OPENROUTER_API_KEY": "a", ENDPOINT: "localhost:80"}, "not an http or https URL"),
    ],
)
def test_unclear_variables_choose_no_provider(env, cause):
    with pytest.raises(Unavailable, match=cause):
        providers.choose(env)


def test_the_default_endpoints():
    assert providers.choose({"OPENAI_API_KEY": "a"}).url == "https://api.openai.com/v1/responses"
    chosen = providers.choose({"OPENROUTER_API_KEY": "a"})
    assert (chosen.url, chosen.model) == ("https://openrouter.ai/api/v1/responses", "openai/gpt-6.1-terra")


def test_openrouter_gets_nothing_of_the_openai_account(guarded, provider):
    guarded.touch_up(CORE)
    env = {"OPENROUTER_API_KEY": "router-key\r", PROVIDER: "OpenRouter", MODEL: "some/model"}
    env |= {ENDPOINT: f"{provider.url}/custom?pass=of-openai", "OPENAI_ORG_ID": "of-openai"}
    env |= {"OPENAI_CUSTOM_HEADERS": "X-Gateway: of-openai\nauthorization: of-openai"}
    assert "OpenRouter (some/model)" in cli("review", cwd=guarded.root, env=os.environ | env).stdout
    [request] = provider.requests
    assert request["path"] == "/v1/custom?pass=of-openai"
    assert request["headers"].get_all("Authorization") == ["Bearer router-key"]
    assert "of-openai" not in str(request["headers"]) + json.dumps(
        stored(guarded.root / ".codex-bridge/reviews")
    )


@pytest.mark.parametrize(
    ("lines", "cause"), [(0, "no change"), (50_000, "over the limit"), (10**6, "over the limit")]
)
def test_nothing_is_sent_for_an_empty_or_huge_change(guarded, provider, lines, cause):
    guarded.write({CORE: guarded.read(CORE) + "rate = 2\n" * lines})
    assert cause in cli("review", cwd=guarded.root).stdout
    assert not provider.requests and not (guarded.root / ".codex-bridge").exists()


def test_an_edit_during_the_review_makes_it_stale(guarded, provider, newest):
    guarded.touch_up(CORE)
    provider.reply = lambda: guarded.touch_up(CORE) or verdict()
    assert f"Not as reviewed in the work tree: {CORE}" in cli("review", cwd=guarded.root).stdout
    assert newest().stale == {CORE}


def test_bad_usage_is_an_error(guarded, provider):
    assert "Choose one" in cli("review", "--diff-stdin", "--diff-file", "x", cwd=guarded.root, code=1).stderr
    assert "No such file" in cli("review", "--diff-file", "x", cwd=guarded.root, code=1).stderr
    assert "not a unified diff" in cli("review", "--diff-stdin", stdin="hi", cwd=guarded.root, code=1).stderr
    assert not provider.requests


def test_the_key_is_neither_sent_nor_kept_when_the_change_holds_it(guarded, provider, home):
    guarded.write({"run.py": f'client = connect("{KEY}")\n'})
    cli("review", "--evidence-dir", home / "kept", cwd=guarded.root)
    assert 'connect("[REDACTED]")' in sent(provider)
    assert KEY not in json.dumps(stored(home / "kept"))


@pytest.mark.parametrize("word", ["x", "test"])
def test_a_placeholder_key_leaves_the_review_legible(guarded, project, provider, word):
    guarded.write({CORE: "text = test\n"})
    receipt = reviewer.send(reviewer.prepare(project, provider.env | {"OPENAI_API_KEY": word}))
    assert receipt.verdict.gaps == ["no tests ran"]
    assert "+text = test" in sent(provider)


def test_a_verdict_may_come_in_parts_among_commentary_and_with_no_status(guarded, project, provider):
    guarded.touch_up(CORE)
    [whole] = verdict("BLOCK")["output"][1]["content"]
    halves = (whole | {"text": text} for text in (whole["text"][:20], whole["text"][20:]))
    provider.reply = response(*halves, status=None)
    provider.reply["output"].append(saying("That is all.")["output"][1] | {"phase": "commentary"})
    assert reviewer.send(reviewer.prepare(project, provider.env)).verdict.verdict == "BLOCK"
