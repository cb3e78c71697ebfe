"""A run that implements: turns of Codex, until the work is verified or going on is a waste."""

import shlex
import sys
from dataclasses import dataclass

from cheap_labor.base import wording
from cheap_labor.base.errors import UserError
from cheap_labor.codex.confining.confinement import Confinement
from cheap_labor.codex.confining.sandbox import Sandbox
from cheap_labor.codex.delegating import prompts, reports
from cheap_labor.codex.delegating.conversation import Conversation, Turn
from cheap_labor.codex.delegating.delegation import Delegation
from cheap_labor.codex.running import commands
from cheap_labor.codex.running.changes import conclude
from cheap_labor.codex.running.execution import Command
from cheap_labor.codex.running.results import Result
from cheap_labor.codex.sweeping.sentry import Sentry
from cheap_labor.codex.sweeping.standby import posted_sentry
from cheap_labor.jobs.job import Job, Outcome
from cheap_labor.jobs.runner import Jobs
from cheap_labor.workbench import checkpoints, comparing
from cheap_labor.workbench.bench import Workbench
from cheap_labor.workbench.checkpoints import Checkpoint

_FAILURE_ROOM = 4_000
# -P keeps a folder named cheap_labor in the repository from being imported.
_HOOK_COMMAND = shlex.join([sys.executable, "-P", "-m", "cheap_labor", "hook"])


@dataclass(frozen=True)
class Terms:
    """A job keeps these through all of its runs."""

    verify: list[str] | None
    max_turns: int


class Implementation(Delegation):
    def __init__(
        self, jobs: Jobs, bench: Workbench, sandbox: Sandbox, prompt: str, model: str | None, terms: Terms
    ) -> None:
        super().__init__(bench, sandbox, prompt, model)
        self._jobs = jobs
        self._verify, self._max_turns = terms.verify, terms.max_turns
        self._verification: Result | None = None
        self._summary = ""

    def run(self, job: Job) -> Outcome:
        with posted_sentry(self._jobs, job, self._bench, self._sandbox.planner) as sentry:
            confinement = self._sandbox.prepare()
            prompt = self._first_prompt(job, confinement)
            conversation = self._conversation = Conversation(job, confinement, _HOOK_COMMAND)
            try:
                conversation.open(self._model)
                checkpoint = checkpoints.take(self._bench, f"before Codex: {self._prompt}")
                first, unreported = self._begin(job, checkpoint)
                outcome = self._converse(job, conversation, sentry, prompt, checkpoint)
            finally:
                conversation.close()
                sentry.check(conversation.was_working)
        report = reports.Report(
            outcome,
            conclude(job, self._bench, unreported, first),
            reports.verification(self._verify, self._verification),
            [*sentry.watch.notes, *self._footer(job, conversation)],
            self._summary,
        )
        return report.deliver(job, self._bench)

    def _first_prompt(self, job: Job, confinement: Confinement) -> str:
        if "thread" in job.record.data:
            return f"{self._prompt}\n\n{prompts.CARRY_ON}"
        self._require_verifier(confinement)
        return prompts.for_implementing(self._bench, self._prompt, self._verify, confinement)

    def _require_verifier(self, confinement: Confinement) -> None:
        """A job keeps its `verify`, so with a misspelt one it would spend quota and never be done."""
        program = self._verify[0] if self._verify else None
        if program and "/" not in program and not self._sandbox.finds(program, confinement):
            raise UserError(
                f"There is no {wording.shortened(program, 80)} to verify with, in the project or on "
                "the user's PATH, so nothing was spent. Check the name, or give a path if the task makes it."
            )

    def _begin(self, job: Job, checkpoint: Checkpoint) -> tuple[Checkpoint, Checkpoint]:
        """The job's first checkpoint, and the one that this run reports from: a lost run's, or its own."""
        first, unreported = (
            checkpoints.lookup(job.folder, job.record.data.get(name, "")) or checkpoint
            for name in ("checkpoint", "unreported")
        )
        job.store(
            checkpoint=first.id,
            unreported=unreported.id,
            outcome_tree=None,
            verify=self._verify,
            max_turns=self._max_turns,
        )
        return first, unreported

    def _converse(
        self, job: Job, conversation: Conversation, sentry: Sentry, prompt: str, checkpoint: Checkpoint
    ) -> Outcome:
        def check() -> None:
            sentry.check(conversation.was_working)

        def tree() -> str:
            return comparing.present(job.folder, checkpoint).tree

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
                self._run_verify(job, sentry, conversation.seconds_left)
                outcome = self._judge(job, turn, changed=changed, is_last=turns >= self._max_turns)
                steering = self._steering(or_end=outcome is not None)
                if outcome and not steering:
                    return outcome
                prompt, before = "\n\n".join([*steering, self._next_step()]), tree()
        except UserError as error:
            return Outcome("cancelled" if job.cancelled.is_set() else "failed", str(error))

    def _run_verify(self, job: Job, sentry: Sentry, seconds: float) -> None:
        if self._verify:
            job.step(f"Verifying with {shlex.join(self._verify)}")
            command = Command(self._verify, job.folder, seconds)
            self._verification = commands.run_writing(job, self._sandbox, sentry, command, _FAILURE_ROOM)
            job.step(f"Verification {'passed' if self._verification.passed else 'failed'}")

    def _next_step(self) -> str:
        if self._verify and self._verification and not self._verification.passed:
            return prompts.for_failure(self._verify, str(self._verification))
        return prompts.CARRY_ON

    def _judge(self, job: Job, turn: Turn, *, changed: bool, is_last: bool) -> Outcome | None:
        """None if another turn is worth its tokens."""
        result = self._verification
        verified = result is None or result.passed
        if job.cancelled.is_set():
            return Outcome("cancelled", "The job was cancelled, and its commands were ended.")
        if prompts.says(prompts.BLOCKED, turn.message):
            return Outcome("incomplete", "Codex says that it is blocked.")
        if verified and prompts.says(prompts.COMPLETE, turn.message):
            return Outcome("done", "")
        problem = "Codex didn't say that it had finished" if verified else "The verification fails"
        if result and (result.obstacle or result.stopped_because):
            return Outcome("incomplete", f"{problem}, for a reason that another turn can't fix.")
        if not changed:
            return Outcome("incomplete", f"{problem}, and Codex's last turn changed nothing.")
        if is_last:
            return Outcome("incomplete", f"{problem} after {wording.count(self._max_turns, 'turn')}.")
        return None
