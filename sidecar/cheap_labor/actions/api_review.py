"""A review by API as a job, so that every window sees it, and none pays for a second."""

import threading
from concurrent.futures import Future

from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.runner import Jobs
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.project.project import Project
from cheap_labor.review import reviewer
from cheap_labor.review.receipts import Receipt
from cheap_labor.review.reviewer import PreparedReview
from cheap_labor.review.verdict import ADVISORY

_KIND = "review"
_CANCELLED = "The review was cancelled. The provider may still charge for the request."

_starting = threading.Lock()


def refuse_if_running(jobs: Jobs, project: Project) -> None:
    if any(job.record.kind == _KIND and job.folder == project.root for job in jobs.active()):
        raise UserError("A review is running already. Wait for it, or cancel it in Work in Progress.")


def start(jobs: Jobs, prepared: PreparedReview) -> Job:
    with _starting:
        refuse_if_running(jobs, prepared.project)
        title = f"Review by {prepared.provider.name}"
        return jobs.start(prepared.project.root, _KIND, title, lambda job: _run(job, prepared))


def _run(job: Job, prepared: PreparedReview) -> JobOutcome:
    """A request can't be interrupted, so it has a thread of its own, which a cancelled job leaves behind."""
    reply: Future[Receipt] = Future()
    is_over = threading.Event()

    def send() -> None:
        try:
            reply.set_result(reviewer.send(prepared, cancelled=job.cancelled))
        except Exception as error:
            reply.set_exception(error)
        is_over.set()

    threading.Thread(target=send, daemon=True).start()
    with job.on_cancel(is_over.set):
        is_over.wait()
    if job.cancelled.is_set():
        return JobOutcome("cancelled", _CANCELLED)
    verdict = reply.result().verdict
    return JobOutcome(
        "done", f"Review: {verdict.verdict}, with {count(len(verdict.findings), 'finding')}. {ADVISORY}"
    )
