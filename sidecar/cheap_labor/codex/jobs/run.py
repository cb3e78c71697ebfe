"""One run of a Codex job, which can be steered while it lasts, and the kind of run that only explores."""

import threading
from abc import ABC, abstractmethod
from contextlib import closing

from cheap_labor.base import phrases
from cheap_labor.codex.jobs.codex_steps import CodexSteps
from cheap_labor.codex.jobs.conversation import Conversation
from cheap_labor.codex.jobs.reports import lines
from cheap_labor.jobs.details import Tokens
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.project.workdir import Workdir
from cheap_labor.sandbox.sandbox import Sandbox


class CodexRun(ABC):
    """`prompt` is the task or question, or the follow-up where the job already has a thread."""

    def __init__(self, workdir: Workdir, sandbox: Sandbox, prompt: str, model: str | None) -> None:
        self._workdir, self._sandbox, self._prompt, self._model = workdir, sandbox, prompt, model
        self._conversation: Conversation | None = None
        self._unsent: list[str] | None = []
        self._lock = threading.Lock()

    @abstractmethod
    def run(self, job: Job) -> JobOutcome: ...

    def steer(self, prompt: str) -> bool:
        """Joins the running turn, or the next. False once the run is ending."""
        if self._conversation and self._conversation.steer(prompt):
            return True
        with self._lock:
            if self._unsent is not None:
                self._unsent.append(prompt)
            return self._unsent is not None

    def steps_of(self, thread: str) -> CodexSteps | None:
        """If this run is writing in that thread of Codex's."""
        return self._conversation.steps_of(thread) if self._conversation else None

    def _steering(self, *, or_end: bool) -> list[str]:
        """Takes the prompts that came between turns. With none and `or_end`, later ones are refused."""
        with self._lock:
            unsent = self._unsent or []
            self._unsent = None if or_end and not unsent else []
            return unsent

    def _footer(self, job: Job, conversation: Conversation) -> list[str]:
        refused = list(dict.fromkeys(conversation.escalations.refused))
        footer = list(conversation.notes)
        footer += [f"Refused approval: {phrases.shortened(each, 300)}" for each in refused[:5]]
        if self._steering(or_end=True):
            footer.append("Your last codex_reply came too late. Send it again.")
        footer.append(f"tokens: {job.record.data.tokens or Tokens()} on {job.record.data.model}")
        return footer


class Exploration(CodexRun):
    def run(self, job: Job) -> JobOutcome:
        with closing(Conversation(job, self._sandbox.prepare_job(), steps=None)) as conversation:
            self._conversation = conversation
            conversation.open(self._model)
            turn = conversation.take_turn(self._prompt)
            while not turn.cut_short and (more := self._steering(or_end=True)):
                turn = conversation.take_turn("\n\n".join(more))
        if turn.cut_short:
            outcome = turn.cut_short
        elif turn.message.strip():
            outcome = JobOutcome("done", "")
        else:
            outcome = JobOutcome("incomplete", "Codex gave no answer. Ask again with codex_reply.")
        return JobOutcome(outcome.state, lines(outcome.text, *self._footer(job, conversation), turn.message))
