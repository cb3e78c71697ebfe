"""`implement`, `deep_explore` and `codex_reply`: the only tools that spend Codex quota."""

from typing import Annotated

from pydantic import AfterValidator, Field

from cheap_labor.base.errors import UserError
from cheap_labor.codex.delegating.implementation import Terms
from cheap_labor.codex.running.words import checked_verify
from cheap_labor.tools.declaration import Call, tool
from cheap_labor.tools.reading import Strings
from cheap_labor.tools.replies import Reply
from cheap_labor.tools.waiting import first_reply


def _not_blank(words: str) -> str:
    if not words.strip():
        raise ValueError("it is empty")
    return words


Prompt = Annotated[str, Field(max_length=50_000), AfterValidator(_not_blank)]


@tool("overwrites", open_world=True)
def implement(
    call: Call,
    task: Prompt,
    verify: Strings | None = None,
    max_turns: Annotated[int, Field(ge=1, le=10)] = 3,
    model: str | None = None,
) -> Reply:
    """Spends Codex quota: for heavy work only. Takes a checkpoint, then Codex carries out the task and the
    plan files literally. Name files by path. verify is one test command as words, such as ["pytest", "-q"];
    failures go back to Codex, up to max_turns. Leave model out unless the user names one."""
    terms = Terms(checked_verify(verify) if verify else None, max_turns)
    return first_reply(call, call.hub.codex.implement(call.bench, task, terms, model))


@tool("adds", open_world=True)
def deep_explore(call: Call, question: Prompt, path: str = "", model: str | None = None) -> Reply:
    """Spends Codex quota: only when grep and read_file can't answer. Codex investigates, changing no file."""
    scope = call.bench.path(path)
    if not (call.bench.folder / scope).exists():
        raise UserError(f"{path} doesn't exist. Find the right path with list_tree.")
    return first_reply(call, call.hub.codex.explore(call.bench, question, scope, model))


@tool("overwrites", open_world=True)
def codex_reply(call: Call, job: str, prompt: Prompt) -> Reply:
    """Spends Codex quota. Steer a running Codex job, or continue one that has ended or was lost."""
    return first_reply(call, call.hub.codex.reply(call.bench, job, prompt))
