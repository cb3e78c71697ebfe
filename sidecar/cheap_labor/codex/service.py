"""The sidecar's one handle on Codex. It starts nothing until it is used."""

import threading
from pathlib import Path

from cheap_labor.base import settings, wording
from cheap_labor.base.errors import UserError
from cheap_labor.base.redaction import redact
from cheap_labor.codex import quota, usage
from cheap_labor.codex.confining.sandbox import Sandbox
from cheap_labor.codex.delegating import prompts
from cheap_labor.codex.delegating.delegation import Delegation, Exploration
from cheap_labor.codex.delegating.implementation import Implementation, Terms
from cheap_labor.codex.running import commands
from cheap_labor.codex.running.execution import Command
from cheap_labor.codex.running.results import Result
from cheap_labor.codex.sweeping import standby
from cheap_labor.consent.gate import Request
from cheap_labor.jobs.job import Job, Outcome
from cheap_labor.jobs.runner import Jobs, Work
from cheap_labor.workbench.bench import Workbench

_SPENDING_TOOLS = ("implement", "deep_explore", "codex_reply")
_ENDING_SECONDS = 20


class Codex:
    """What the doors may read in a job's `data`, where it is there:

    `model`, and `tokens` as the fields of `usage.Tokens`; its first `checkpoint`, the `outcome_tree` that
    it ended in, and the paths that it `changed`; the `diff_span` of its result that shows files whole, and
    their `signatures`.
    """

    def __init__(self, jobs: Jobs) -> None:
        self.changed = quota.changed
        self._jobs = jobs
        self._sandboxes: dict[Path, Sandbox] = {}
        self._runs: dict[str, Delegation] = {}
        self._free_calls = 0
        self._lock = threading.Lock()

    @property
    def quota(self) -> quota.Quota:
        """As last reported. `changed` fires when it is reported again."""
        return quota.last_known()

    def recover(self) -> None:
        """Cleans up after the jobs that were lost with the last sidecar."""
        standby.recover(self._jobs)

    def run_command(self, bench: Workbench, command: Command, access: commands.AskedAccess) -> Job | Result:
        return commands.run(self._jobs, self._sandbox(bench), bench, command, access)

    def implement(self, bench: Workbench, task: str, terms: Terms, model: str | None) -> Job:
        run = Implementation(self._jobs, bench, self._sandbox(bench), task, _unpinned(model), terms)
        request = _model_request(bench, model, task)
        return self._jobs.start(
            bench.folder, "implement", task, self._work(run, model), writes=True, request=request
        )

    def explore(self, bench: Workbench, question: str, path: str, model: str | None) -> Job:
        run = Exploration(
            bench, self._sandbox(bench), prompts.for_exploring(question, path), _unpinned(model)
        )
        request = _model_request(bench, model, question)
        return self._jobs.start(bench.folder, "explore", question, self._work(run, model), request=request)

    def reply(self, bench: Workbench, job_id: str, prompt: str) -> Job:
        job, prompt = self._jobs.find(job_id, bench.folder), redact(prompt)
        if job.record.kind not in ("implement", "explore"):
            raise UserError(f"Job {job.id} is not Codex's. Name one that implement or deep_explore started.")
        if run := self._runs.get(job.id):
            if run.steer(prompt):
                job.step(f"Told Codex: {prompt}")
                return job
            job.wait(_ENDING_SECONDS)
        data = job.record.data
        if "thread" not in data:
            step = "Call job_wait" if job.record.is_active else "Start a new job"
            raise UserError(f"Job {job.id} hasn't reached Codex, so there is nothing to continue. {step}.")
        model, writes = data["asked_model"], job.record.kind == "implement"
        setup = bench, self._sandbox(bench), prompt, _unpinned(model)
        if writes:
            run = Implementation(self._jobs, *setup, Terms(data["verify"], data["max_turns"]))
        else:
            run = Exploration(*setup)
        request = _model_request(bench, model, prompt)
        return self._jobs.resume(job, self._work(run, model), writes=writes, request=request)

    def count_call(self, tool: str) -> None:
        with self._lock:
            self._free_calls += tool not in _SPENDING_TOOLS

    def save_usage(self) -> None:
        with self._lock:
            unsaved, self._free_calls = self._free_calls, 0
        if unsaved:
            usage.record(free_calls=unsaved)

    def close(self) -> None:
        for sandbox in list(self._sandboxes.values()):
            sandbox.close()
        self.save_usage()

    def _sandbox(self, bench: Workbench) -> Sandbox:
        return self._sandboxes.setdefault(bench.folder, Sandbox(bench.folder))

    def _work(self, run: Delegation, model: str | None) -> Work:
        def work(job: Job) -> Outcome:
            self._runs[job.id] = run
            try:
                job.store(asked_model=_unpinned(model))
                return run.run(job)
            finally:
                del self._runs[job.id]

        return work


def _unpinned(model: str | None) -> str | None:
    return model if model and model != settings.current().model else None


def _model_request(bench: Workbench, model: str | None, prompt: str) -> Request | None:
    if not _unpinned(model):
        return None
    return Request(
        bench.folder,
        f"Run Codex on {wording.shortened(str(model), 60)}, not on {settings.current().model}",
        f"Another model may spend your quota much faster. Codex would be told:\n\n{prompt}",
    )
