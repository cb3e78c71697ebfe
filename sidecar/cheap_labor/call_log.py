"""Every tool call received. A call that isn't here was stopped before it reached us."""

import json
import logging
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cheap_labor.base.events import Signal
from cheap_labor.base.phrases import flattened, one_line, shortened
from cheap_labor.redaction.mask import redact

_MOST_RECENT = 200
# File content is logged by size only: a fragment of a file can't be masked reliably.
_CONTENT = ("content", "search", "replace")

_log = logging.getLogger("cheap_labor.calls")


@dataclass
class CallRecord:
    """`outcome` is None while the call runs, then "ok" or the first line of the refusal.

    `subject` is the values of its arguments. `job` is the job that its reply was about.
    """

    tool: str
    subject: str
    door: str
    folder: Path | None = None
    received: float = field(default_factory=time.time)
    outcome: str | None = None
    job: str | None = None
    exit_code: int | None = None


class CallLog:
    def __init__(self) -> None:
        self.changed = Signal()
        self.last_by_door: dict[str, float] = {}
        self._recent: deque[CallRecord] = deque(maxlen=_MOST_RECENT)

    def received(self, door: str, tool: str, arguments: Mapping[str, Any]) -> CallRecord:
        shown = {name: value for name, value in arguments.items() if name != "session_token"}
        brief = _summary(shown)
        summary = shortened(one_line(json.dumps(brief, ensure_ascii=False)), 400)
        record = CallRecord(shortened(one_line(tool), 60), shortened(flattened(_values(brief)), 400), door)
        self._recent.append(record)
        self.last_by_door[door] = record.received
        _log.info("%s call %s %s", door, record.tool, summary)
        return record

    def finished(self, record: CallRecord, refusal: str | None) -> None:
        if refusal:
            record.outcome = shortened(one_line(redact(refusal.partition("\n")[0])), 300)
            _log.info("%s refused %s: %s", record.door, record.tool, record.outcome)
        else:
            record.outcome = "ok"
        self.changed.emit()

    def any_running(self) -> bool:
        return any(record.outcome is None for record in list(self._recent))

    def recent(self, folder: Path) -> list[CallRecord]:
        """The calls in projects at or below `folder`, newest first."""
        return [
            each
            for each in reversed(list(self._recent))
            if each.folder and each.folder.is_relative_to(folder)
        ]


def _values(summary: Any) -> str:
    if isinstance(summary, dict):
        return " ".join(_values(item) for name, item in summary.items() if name not in _CONTENT)
    if isinstance(summary, list):
        return ", ".join(map(_values, summary))
    return summary if isinstance(summary, str) else ""


def _summary(value: Any, name: str = "", depth: int = 0) -> Any:
    if isinstance(value, dict | list) and depth > 3:
        return "…"
    if isinstance(value, dict):
        return {key[:40]: _summary(item, key, depth + 1) for key, item in list(value.items())[:12]}
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        # As one line, so that `--password x` is masked across its two words.
        return _summary(" ".join(value[:20]))
    if isinstance(value, list):
        return [_summary(item, name, depth + 1) for item in value[:4]]
    if isinstance(value, str) and name in _CONTENT:
        return f"<{len(value):,} characters>"
    if isinstance(value, str):
        return shortened(redact(value[:5000]), 200)
    return value
