"""Starts and continues Codex jobs, and counts what was served without them."""

import threading

from cheap_labor.base import phrases, settings
from cheap_labor.base.errors import UserError
from cheap_labor.chats.chat import Chat
from cheap_labor.codex import quota, usage
from cheap_labor.codex.jobs import prompts
from cheap_labor.codex.jobs.codex_steps import CodexSteps
from cheap_labor.codex.jobs.implementation import Assignment, Implementation, Terms
from cheap_labor.codex.jobs.run import CodexRun, Exploration
from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.runner import Jobs, Work
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.plans import plan_files
from cheap_labor.plans.plan_files import ChatsPlan
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.mask import redact
from cheap_labor.sandbox.pool import Sandboxes
from cheap_labor.sandbox.quarantine import crash_recovery
from cheap_labor.timeline.timeline import Timelines

_SPENDING_TOOLS = ("implement", "deep_explore", "codex_reply")
_ENDING_SECONDS = 20


class Codex:
    def __init__(self, jobs: Jobs, sandboxes: Sandboxes, timelines: Timelines) -> None:
        self.changed = quota.changed
        self._jobs = jobs
        self._sandboxes, self._timelines = sandboxes, timelines
        self._runs: dict[str, CodexRun] = {}
        self._free_calls = 0
        self._lock = threading.Lock()

    @property
    def quota(self) -> quota.Quota:
        """As last reported. `changed` fires when it is reported again."""
        return quota.last_known()

    def recover(self) -> None:
        """Cleans up after the jobs that were lost with the last sidecar."""
        crash_recovery.recover(self._jobs)

    def implement(
        self, workdir: Workdir, chat: Chat, task: str, terms: Terms, model: str | None, *, with_plan: bool
    ) -> Job:
        plan = plan_files.known_to(chat, workdir.folder) if with_plan else ChatsPlan()
        assignment = Assignment(chat, self._timelines.of(workdir.folder), plan)
        run = Implementation(
            self._jobs, workdir, self._sandboxes.of(workdir.folder), task, _unpinned(model), terms, assignment
        )
        request = _job_request(workdir, model, task)
        return self._jobs.start(
            workdir.folder,
            "implement",
            _title(task),
            self._work(run, model),
            writes=True,
            request=request,
        )

    def explore(self, workdir: Workdir, question: str, path: str, model: str | None) -> Job:
        run = Exploration(
            workdir,
            self._sandboxes.of(workdir.folder),
            prompts.for_exploring(question, path),
            _unpinned(model),
        )
        request = _job_request(workdir, model, question)
        return self._jobs.start(
            workdir.folder, "explore", _title(question), self._work(run, model), request=request
        )

    def reply(self, workdir: Workdir, chat: Chat, job_id: str, prompt: str) -> Job:
        job, prompt = self._jobs.find(job_id, workdir.folder), redact(prompt)
        if job.record.kind not in ("implement", "explore"):
            raise UserError(f"Job {job.id} is not Codex's. Name one that implement or deep_explore started.")
        if run := self._runs.get(job.id):
            if run.steer(prompt):
                job.step(f"Told Codex: {prompt}")
                return job
            job.wait(_ENDING_SECONDS)
        data = job.record.data
        if not data.thread:
            step = "Call job_wait" if job.record.is_active else "Start a new job"
            raise UserError(f"Job {job.id} hasn't reached Codex, so there is nothing to continue. {step}.")
        model, writes = data.asked_model, job.record.kind == "implement"
        setup = workdir, self._sandboxes.of(workdir.folder), prompt, _unpinned(model)
        if writes:
            assignment = Assignment(chat, self._timelines.of(workdir.folder), ChatsPlan())
            run = Implementation(self._jobs, *setup, Terms(data.verify, data.max_turns), assignment)
        else:
            run = Exploration(*setup)
        request = _job_request(workdir, model, prompt)
        return self._jobs.resume(job, self._work(run, model), writes=writes, request=request)

    def steps_of(self, thread: str) -> CodexSteps | None:
        """None unless a job of ours is writing in that thread of Codex's."""
        found = (run.steps_of(thread) for run in list(self._runs.values()))
        return next(filter(None, found), None)

    def count_call(self, tool: str) -> None:
        with self._lock:
            self._free_calls += tool not in _SPENDING_TOOLS

    def save_usage(self) -> None:
        with self._lock:
            unsaved, self._free_calls = self._free_calls, 0
        if unsaved:
            usage.record(free_calls=unsaved)

    def _work(self, run: CodexRun, model: str | None) -> Work:
        def work(job: Job) -> JobOutcome:
            self._runs[job.id] = run
            try:
                with job.storing() as details:
                    details.asked_model = _unpinned(model)
                return run.run(job)
            finally:
                del self._runs[job.id]

        return work


def _title(prompt: str) -> str:
    """Masked first, as some patterns need their line ends."""
    return phrases.plain(redact(prompt))


def _unpinned(model: str | None) -> str | None:
    return model if model and model != settings.current().model else None


def _job_request(workdir: Workdir, model: str | None, prompt: str) -> ApprovalRequest:
    if not _unpinned(model):
        gist = phrases.shortened(phrases.one_line(phrases.plain(prompt)), 100)
        title = f"Spend quota on a Codex job: {gist}"
        return ApprovalRequest(
            workdir.folder, title, f"Codex would be told:\n\n{prompt}", only_if_careful=True
        )
    return ApprovalRequest(
        workdir.folder,
        f"Run Codex on {phrases.shortened(str(model), 60)}, not on {settings.current().model}",
        f"Another model may spend your quota much faster. Codex would be told:\n\n{prompt}",
    )
