"""A run that implements: turns of Codex, until the work is verified or going on is a waste."""

import shlex
import sys
from dataclasses import dataclass

from cheap_labor.base import phrases
from cheap_labor.base.errors import UserError
from cheap_labor.codex.jobs import final_state, prompts, reports
from cheap_labor.codex.jobs.conversation import Conversation
from cheap_labor.codex.jobs.run import CodexRun
from cheap_labor.commands.changes import conclude
from cheap_labor.commands.results import CommandResult
from cheap_labor.commands.sandboxed import run_writing
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.runner import Jobs
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.process.execution import Command
from cheap_labor.project.workdir import Workdir
from cheap_labor.sandbox.policy import Policy
from cheap_labor.sandbox.quarantine.crash_recovery import quarantined
from cheap_labor.sandbox.quarantine.detect import Quarantine
from cheap_labor.sandbox.sandbox import Sandbox
from cheap_labor.timeline import checkpoints, compare
from cheap_labor.timeline.checkpoints import Checkpoint

_FAILURE_ROOM = 4_000
# -P keeps a folder named cheap_labor in the repository from being imported.
_HOOK_COMMAND = shlex.join([sys.executable, "-P", "-m", "cheap_labor", "hook"])


@dataclass(frozen=True)
class Terms:
    """A job keeps these through all of its runs."""

    verify: list[str] | None
    max_turns: int


class Implementation(CodexRun):
    def __init__(
        self, jobs: Jobs, workdir: Workdir, sandbox: Sandbox, prompt: str, model: str | None, terms: Terms
    ) -> None:
        super().__init__(workdir, sandbox, prompt, model)
        self._jobs = jobs
        self._verify, self._max_turns = terms.verify, terms.max_turns
        self._verification: CommandResult | None = None
        self._summary = ""

    def run(self, job: Job) -> JobOutcome:
        with quarantined(self._jobs, job, self._workdir, self._sandbox.policy_builder) as quarantine:
            policy = self._sandbox.prepare()
            prompt = self._first_prompt(job, policy)
            conversation = self._conversation = Conversation(job, policy, _HOOK_COMMAND)
            try:
                conversation.open(self._model)
                checkpoint = checkpoints.take(self._workdir, f"before Codex: {self._prompt}")
                first, unreported = self._begin(job, checkpoint)
                outcome = self._converse(job, conversation, quarantine, prompt, checkpoint)
            finally:
                conversation.close()
                quarantine.check(conversation.was_working)
        changes = conclude(job, self._workdir, unreported, first)
        report = reports.JobReport(
            final_state.after_guard(outcome, changes.decision),
            changes,
            reports.verification(self._verify, self._verification),
            [*quarantine.watch.notes, *self._footer(job, conversation)],
            self._summary,
        )
        return report.deliver(job, self._workdir)

    def _first_prompt(self, job: Job, policy: Policy) -> str:
        if job.record.data.thread:
            return f"{self._prompt}\n\n{prompts.CARRY_ON}"
        self._require_verifier(policy)
        return prompts.for_implementing(self._workdir, self._prompt, self._verify, policy)

    def _require_verifier(self, policy: Policy) -> None:
        """A job keeps its `verify`, so with a misspelt one it would spend quota and never be done."""
        program = self._verify[0] if self._verify else None
        if program and "/" not in program and not self._sandbox.finds(program, policy):
            raise UserError(
                f"There is no {phrases.shortened(program, 80)} to verify with, in the project or on "
                "the user's PATH, so nothing was spent. Check the name, or give a path if the task makes it."
            )

    def _begin(self, job: Job, checkpoint: Checkpoint) -> tuple[Checkpoint, Checkpoint]:
        """The job's first checkpoint, and the one that this run reports from: a lost run's, or its own."""
        with job.storing() as details:
            first = checkpoints.lookup(job.folder, details.checkpoint or "") or checkpoint
            unreported = checkpoints.lookup(job.folder, details.unreported or "") or checkpoint
            details.checkpoint, details.unreported, details.outcome_tree = first.id, unreported.id, None
            details.verify, details.max_turns = self._verify, self._max_turns
        return first, unreported

    def _converse(
        self,
        job: Job,
        conversation: Conversation,
        quarantine: Quarantine,
        prompt: str,
        checkpoint: Checkpoint,
    ) -> JobOutcome:
        def check() -> None:
            quarantine.check(conversation.was_working)

        def tree() -> str:
            return compare.present(job.folder, checkpoint).tree

        turns, before = 0, checkpoint.snapshot.tree
        try:
            while True:
                turn = conversation.take_turn(prompt, after_work=check)
                turns += 1
                self._summary, self._verification = turn.message or self._summary, None
                if turn.cut_short:
                    return turn.cut_short
                check()
                changed = tree() != before
                self._run_verify(job, quarantine, conversation.seconds_left)
                outcome = final_state.after_turn(
                    turn.message, self._verification, changed=changed, turns=turns, max_turns=self._max_turns
                )
                if job.cancelled.is_set():
                    outcome = final_state.CANCELLED
                steering = self._steering(or_end=outcome is not None)
                if outcome and not steering:
                    return outcome
                prompt, before = "\n\n".join([*steering, self._next_step()]), tree()
        except UserError as error:
            return JobOutcome("cancelled" if job.cancelled.is_set() else "failed", str(error))

    def _run_verify(self, job: Job, quarantine: Quarantine, seconds: float) -> None:
        if self._verify:
            job.step(f"Verifying with {shlex.join(self._verify)}")
            command = Command(self._verify, job.folder, seconds)
            self._verification = run_writing(job, self._sandbox, quarantine, command, _FAILURE_ROOM)
            job.step(f"Verification {'passed' if self._verification.passed else 'failed'}")

    def _next_step(self) -> str:
        if self._verify and self._verification and not self._verification.passed:
            return prompts.for_failure(self._verify, str(self._verification))
        return prompts.CARRY_ON
