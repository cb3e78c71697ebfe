import queue
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cheap_labor.app_server import AppServer, CodexError
from cheap_labor.demo.fake_model import patch, say, shell
from tests.support.codex import envelope, processes_in, update
from tests.support.doors import eventually


def test_plain_codex_follows_the_script(codex, repo):
    repo.commit({"a.txt": "one\n"})
    codex.model.script(patch(envelope(update("a.txt", "one", "two"))), shell("cat a.txt"), say("Finished"))
    done = codex.exec(repo.root)
    assert done.stdout.strip() == "Finished", done.stderr
    assert repo.read("a.txt") == "two\n"
    assert "two" in codex.model.requests[2].latest


def test_many_threads_share_one_server(codex, repo):
    def echo(number):
        params = {"command": ["echo", str(number)], "permissionProfile": ":read-only"}
        return server.request("command/exec", params)["stdout"]

    with AppServer(repo.root) as server, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(echo, range(8))) == [f"{number}\n" for number in range(8)]


def test_an_unanswered_question_delays_no_other_request(codex, repo):
    asked, answered, events = threading.Event(), threading.Event(), queue.Queue()

    def ask_human(method, params):
        asked.set()
        answered.wait(60)
        return {"decision": "decline"}

    codex.model.script(
        shell("touch x", sandbox_permissions="require_escalated", justification="?"), say("ok")
    )
    with AppServer(
        repo.root, on_request=ask_human, on_notification=lambda name, _: events.put(name)
    ) as server:
        start = {"cwd": str(repo.root), "sandbox": "read-only", "approvalPolicy": "on-request"}
        thread = server.request("thread/start", start)["thread"]["id"]
        server.request("turn/start", {"threadId": thread, "input": [{"type": "text", "text": "go"}]})
        assert asked.wait(60)
        assert server.request("model/list", {})["data"]
        answered.set()
        while events.get(timeout=60) != "turn/completed":
            pass
    assert not (repo.root / "x").exists()


def test_a_broken_config_is_reported_in_codexs_words(codex, repo):
    with pytest.raises(CodexError, match=r"exited with code 1.*approval_policy"):
        AppServer(repo.root, config={"approval_policy": "untrusted"})


def test_a_missing_codex_says_how_to_install_it(repo, monkeypatch):
    monkeypatch.setattr("cheap_labor.base.environment.find_program", lambda name: None)
    with pytest.raises(CodexError, match="npm install"):
        AppServer(repo.root)


def test_nothing_survives_when_the_owner_is_killed(codex, repo):
    script = """
import pathlib
from cheap_labor.app_server import AppServer
daemon = "trap '' TERM; (setsid sleep 300 &); touch started; sleep 300"
params = {"command": ["sh", "-c", daemon], "sandboxPolicy": {"type": "dangerFullAccess"}, "timeoutMs": 300000}
AppServer(pathlib.Path.cwd()).request("command/exec", params, 300)
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=repo.root) as owner:
        try:
            eventually((repo.root / "started").exists)
        finally:
            owner.kill()
    eventually(lambda: not processes_in(repo.root))
