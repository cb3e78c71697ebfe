"""A desktop notification, for when neither an editor nor the approval queue is open."""

import html
import subprocess
from contextlib import suppress

from cheap_labor.base import environment

_APPLESCRIPT = (
    "on run texts",
    "display notification (item 2 of texts) with title (item 1 of texts)",
    "end run",
)


def notify(title: str, body: str) -> None:
    """Does nothing where the system has no notifications. The text goes as arguments, never as code."""
    if program := environment.find_program("notify-send"):
        command = [program, "--app-name=cheap-labor", "--", title, html.escape(body, quote=False)]
    elif program := environment.find_program("osascript"):
        command = [program, *(word for line in _APPLESCRIPT for word in ("-e", line)), title, body]
    else:
        return
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(
            command, env=environment.for_programs(), stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        )
