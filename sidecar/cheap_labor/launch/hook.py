"""Carries one Codex event to the sidecar. Whatever goes wrong, Codex goes on, and is told."""

import os
import sys

from cheap_labor.launch import wire

_SECONDS = 20.0


def run_hook() -> None:
    event = b""
    try:
        if os.isatty(0):
            raise OSError("`cheap-labor hook` reads a Codex event on standard input. Try `cheap-labor check`")
        event = sys.stdin.buffer.read()
        request = wire.sized(event)
        # An answer is never empty, so silence means that the sidecar died meanwhile.
        answer = _ask(request) or _ask(request)
        if not answer:
            raise OSError("the sidecar stopped while it judged this. See `cheap-labor logs`")
    except Exception as error:
        answer = _unavailable(event, error)
    try:
        sys.stdout.buffer.write(answer.lstrip())
        sys.stdout.buffer.flush()
    finally:
        os._exit(0)


def _ask(request: bytes) -> bytes:
    return wire.read_to_end(wire.open_door("hook", request, _SECONDS))


def _unavailable(event: bytes, error: Exception) -> bytes:
    import json

    cause = f"the sidecar gave no answer in {_SECONDS:g} s" if isinstance(error, TimeoutError) else error
    message = f"Guard unavailable: {cause}. This was not checked against the repository's history."
    output: dict[str, object] = {"systemMessage": message}
    if b'"PreToolUse"' in event:
        output["hookSpecificOutput"] = {"hookEventName": "PreToolUse", "additionalContext": message}
    return json.dumps(output).encode()
