"""One run of a Codex job: exploring, or implementing until the work is verified or going on is a waste."""

import shlex
import sys
import threading
from abc import ABC, abstractmethod
from contextlib import closing

from cheap_labor.base import wording
from cheap_labor.base.errors import UserError
from cheap_labor.base.redaction import FILE_SECTION, Masked, redact
from cheap_labor.codex import commands, prompts
from cheap_labor.codex.changes import Changes, conclude
from cheap_labor.codex.confinement import Confinement
from cheap_labor.codex.conversation import Conversation, Turn
from cheap_labor.codex.execution import Command
from cheap_labor.codex.results import Result
from cheap_labor.codex.sandbox import Sandbox
from cheap_labor.codex.sentry import Sentry
from cheap_labor.codex.usage import Tokens
from cheap_labor.jobs.job import Job, Outcome
from cheap_labor.workbench import checkpoints
from cheap_labor.workbench.bench import Workbench
from cheap_labor.workbench.checkpoints import Checkpoint

_FAILURE_ROOM = 4_000
_SUMMARY_ROOM = 3_000
_REPORT_ROOM = 15_500
# -P keeps a folder named cheap_labor in the repository from being imported.
_HOOK_COMMAND = shlex.join([sys.executable, "-P", "-m", "cheap_labor", "hook"])


class Delegation(ABC):
    """`prompt` is the task or question, or the follow-up where the job already has a thread."""

    def __init__(self, bench: Workbench, sandbox: Sandbox, prompt: str, model: str | None) -> None:
        self._bench, self._sandbox, self._prompt, self._model = bench, sandbox, prompt, model
        self._conversation: Conversation | None = None
        self._unsent: list[str] | None = []
        self._lock = threading.Lock()

    @abstractmethod
    def run(self, job: Job) -> Outcome: ...

    def steer(self, prompt: str) -> bool:
        """Joins the running turn, or the next. False once the run is ending."""
        if self._conversation and self._conversation.steer(prompt):
            return True
        with self._lock:
            if self._unsent is not None:
                self._unsent.append(prompt)
            return self._unsent is not None

    def _steering(self, *, or_end: bool) -> list[str]:
        """What came between turns. With `or_end`, finding nothing closes the run to more."""
        with self._lock:
            unsent = self._unsent or []
            self._unsent = None if or_end and not unsent else []
            return unsent

    def _footer(self, job: Job, conversation: Conversation) -> list[str]:
        refused = list(dict.fromkeys(conversation.escalations.refused))
        return [
            *conversation.notes,
            *(f"Refused approval: {wording.shortened(each, 300)}" for each in refused[:5]),
            "Your last codex_reply came too late. Send it again." if self._steering(or_end=True) else "",
            f"tokens: {Tokens(**job.record.data.get('tokens', {}))} on {job.record.data.get('model')}",
        ]


class Exploration(Delegation):
    def run(self, job: Job) -> Outcome:
        with Conversation(job, self._sandbox.prepare(), hook_command=None) as conversation:
            self._conversation = conversation
            conversation.open(self._model)
            turn = conversation.take_turn(self._prompt)
            while not turn.cut_short and (more := self._steering(or_end=True)):
                turn = conversation.take_turn("\n\n".join(more))
        silence = Outcome("incomplete", "Codex gave no answer. Ask again with codex_reply.")
        outcome = turn.cut_short or (Outcome("done", "") if turn.message.strip() else silence)
        return Outcome(outcome.state, _lines(outcome.text, *self._footer(job, conversation), turn.message))


class Implementation(Delegation):
    def __init__(
        self,
        bench: Workbench,
        sandbox: Sandbox,
        prompt: str,
        model: str | None,
        verify: list[str] | None,
        max_turns: int,
    ) -> None:
        super().__init__(bench, sandbox, prompt, model)
        self._verify, self._max_turns = verify, max_turns
        self._verification: Result | None = None
        self._summary = ""

    def run(self, job: Job) -> Outcome:
        sentry = Sentry(self._bench, self._sandbox.planner)
        confinement, earlier = self._sandbox.prepare(), job.record.data
        if "thread" in earlier:
            prompt = f"{self._prompt}\n\n{prompts.CARRY_ON}"
        else:
            self._require_verifier(confinement)
            prompt = prompts.for_implementing(self._bench, self._prompt, self._verify, confinement)
        with closing(sentry), Conversation(job, confinement, _HOOK_COMMAND) as conversation:
            self._conversation = conversation
            conversation.open(self._model)
            checkpoint = checkpoints.take(self._bench, f"before Codex: {self._prompt}")
            first = checkpoints.lookup(job.folder, earlier.get("checkpoint", "")) or checkpoint
            # What a lost run changed has never been shown.
            shown = checkpoints.lookup(job.folder, earlier.get("unreported", "")) or checkpoint
            job.store(
                checkpoint=first.id,
                unreported=shown.id,
                outcome_tree=None,
                verify=self._verify,
                max_turns=self._max_turns,
            )
            try:
                outcome = self._take_turns(job, conversation, sentry, prompt, checkpoint)
            except UserError as error:
                outcome = Outcome("cancelled" if job.cancelled.is_set() else "failed", str(error))
        sentry.check(conversation.was_working)
        return self._report(job, outcome, first, shown, [*sentry.notes, *self._footer(job, conversation)])

    def _require_verifier(self, confinement: Confinement) -> None:
        """A job keeps its `verify`, so with a misspelt one it would spend quota and never be done."""
        if (
            self._verify
            and "/" not in self._verify[0]
            and not self._sandbox.finds(self._verify[0], confinement)
        ):
            raise UserError(
                f"There is no {wording.shortened(self._verify[0], 80)} to verify with, in the project or on "
                "the user's PATH, so nothing was spent. Check the name, or give a path if the task makes it."
            )

    def _take_turns(
        self, job: Job, conversation: Conversation, sentry: Sentry, prompt: str, checkpoint: Checkpoint
    ) -> Outcome:
        turns = 0
        while True:
            before = checkpoints.present(job.folder, checkpoint).tree
            turn = conversation.take_turn(prompt, lambda: sentry.check(conversation.was_working))
            turns += 1
            self._summary, self._verification = turn.message or self._summary, None
            if turn.cut_short:
                return turn.cut_short
            sentry.check(conversation.was_working)
            changed = checkpoints.present(job.folder, checkpoint).tree != before
            if self._verify:
                job.step(f"Verifying with {shlex.join(self._verify)}")
                command = Command(self._verify, job.folder, conversation.seconds_left)
                self._verification = commands.run_writing(job, self._sandbox, sentry, command, _FAILURE_ROOM)
                job.step(f"Verification {'passed' if self._verification.passed else 'failed'}")
            outcome = self._judge(job, turn, changed=changed, is_last=turns >= self._max_turns)
            steering = self._steering(or_end=outcome is not None)
            if outcome and not steering:
                return outcome
            failure = self._verification if self._verification and not self._verification.passed else None
            next_step = prompts.for_failure(self._verify or [], str(failure)) if failure else prompts.CARRY_ON
            prompt = "\n\n".join([*steering, next_step])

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

    def _report(
        self, job: Job, outcome: Outcome, first: Checkpoint, checkpoint: Checkpoint, notes: list[str]
    ) -> Outcome:
        own = conclude(job, self._bench, checkpoint, first)
        undo = f', and rollback(id="{checkpoint.id}") undoes the changes below' * bool(own.paths)
        if outcome.state == "done" and own.decision.action == "deny":
            outcome = Outcome(
                "incomplete", "Codex says that it has finished, but the guard denies the change."
            )
        text = _lines(
            outcome.text and f"{outcome.text} codex_reply continues the job{undo}.",
            own.verdict,
            self._verification_lines(),
            *notes,
            f"checkpoint: {checkpoint.id}",
            f'With its earlier runs: git_diff(since="{first.id}")' * (first.id != checkpoint.id),
            self._summary and f"Codex's summary:\n{wording.shortened(redact(self._summary), _SUMMARY_ROOM)}",
            own.summary,
        )
        diff, whole = self._diff(checkpoint, own, _REPORT_ROOM - len(text)) if own.paths else ("", 0)
        start = len(text) + 1
        job.store(unreported="", diff_span=[start, start + whole], signatures=own.signatures(self._bench))
        return Outcome(outcome.state, _lines(text, diff))

    def _verification_lines(self) -> str:
        if not self._verify:
            return "verify: none was given, so we tested nothing"
        line = wording.shortened(shlex.join(self._verify), 200)
        if self._verification is None:
            return f"verify: not run on the last turn ({line})"
        if self._verification.passed:
            return f"verify: passed ({line})"
        ending = "stopped" if self._verification.stopped_because else "failed"
        return f"verify: {ending} ({line})\n{self._verification}"

    def _diff(self, checkpoint: Checkpoint, changes: Changes, room: int) -> tuple[str, int]:
        """As much of the diff as fits in `room`, and how much of that is files shown whole."""
        rest = f'[The rest of the diff: git_diff(since="{checkpoint.id}"), with `path` or `offset`]'
        try:
            diff = checkpoints.diff_between(self._bench, checkpoint.snapshot.tree, changes.tree)
        except UserError:  # too large to hold
            return rest, 0
        if len(diff) <= room:
            return diff, len(diff)
        end = diff.rfind("\n", 0, max(room, 0)) + 1
        whole = max(section.start() for section in FILE_SECTION.finditer(diff) if section.start() <= end)
        return Masked(diff[:end] + rest), whole


def _lines(*parts: str) -> Masked:
    return Masked("\n".join(redact(part) for part in parts if part))
