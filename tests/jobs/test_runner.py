import threading

import anyio
import pytest

from cheap_labor.base import settings
from cheap_labor.base.errors import UserError
from cheap_labor.consent import grants, tokens
from cheap_labor.consent.gate import Request
from cheap_labor.hub import Hub
from cheap_labor.jobs.job import Outcome
from cheap_labor.tools import dispatch
from cheap_labor.tools.declaration import tool
from cheap_labor.tools.replies import Reply


def done(_):
    return Outcome("done", "PASSWORD=hunter2")


def ended(job):
    job.wait(30)
    return job.record.state


def test_an_unanswered_request_is_declined(repo):
    settings.change("approval_minutes", "0.001")
    hub = Hub()
    job = hub.jobs.start(repo.root, "test", "title", done, request=Request(repo.root, "Do it"))
    assert ended(job) == "cancelled"
    assert "Nobody answered" in job.record.result
    assert hub.gate.waiting() == []


def test_cancelling_withdraws_the_question(repo):
    hub = Hub()
    job = hub.jobs.start(repo.root, "test", "title", done, request=Request(repo.root, "Do it"))
    [approval] = hub.gate.waiting()
    hub.jobs.cancel(job)
    assert job.record.state == "cancelled"
    with pytest.raises(UserError, match="No approval"):
        hub.gate.answer(approval.id, approve=True)


def test_a_remembered_answer_covers_one_key_in_one_project(repo, home):
    hub = Hub()
    job = hub.jobs.start(
        repo.root, "test", "title", done, request=Request(repo.root, "Run", remember_as="make")
    )
    hub.gate.answer(job.approvals[0].id, approve=True, remember=True)
    assert (ended(job), job.record.result) == ("done", "PASSWORD=[REDACTED]")
    assert not hub.gate.needs_answer(Request(repo.root, "Run", remember_as="make"))
    assert hub.gate.needs_answer(Request(repo.root, "Run", remember_as="make install"))
    assert hub.gate.needs_answer(Request(home, "Run", remember_as="make"))


def test_one_job_writes_in_a_project_while_others_go_on(repo, home):
    hub, started = Hub(), threading.Event()

    def until_cancelled(job):
        started.set()
        job.cancelled.wait()
        return Outcome("cancelled", "")

    job = hub.jobs.start(repo.root, "test", "title", until_cancelled, writes=True)
    started.wait()
    with pytest.raises(UserError, match=job.id), hub.jobs.writing(repo.root / "below"):
        pass
    with pytest.raises(UserError, match=job.id):
        hub.jobs.start(repo.root, "test", "title", done, writes=True)
    with pytest.raises(UserError, match="no job"):
        hub.jobs.find(job.id, home / "other")
    assert ended(hub.jobs.start(home / "other", "test", "title", done, writes=True)) == "done"
    hub.jobs.cancel(job)
    assert ended(hub.jobs.start(repo.root, "test", "title", done, writes=True)) == "done"


def test_any_call_that_runs_late_becomes_a_job(repo, monkeypatch):
    monkeypatch.setattr(dispatch, "_LONGEST_CALL", 0.5)
    hub, release = Hub(), threading.Event()

    @tool("reads")
    def slow(call):
        release.wait()
        return Reply("finished")

    grants.allow(repo.root)
    reply = anyio.run(
        dispatch.Dispatcher(hub, "http", [slow]).call, "slow", {"session_token": tokens.issue(repo.root)}
    )
    assert "state: running" in reply.render()
    release.set()
    [job] = hub.jobs.listed()
    assert (ended(job), job.record.result) == ("done", "finished")
