"""What a tool says. Every reply leaves through `render`, masked and within the size limit."""

from collections.abc import Iterable
from typing import Any

from cheap_labor.files.pictures import Picture
from cheap_labor.redaction.mask import redact

LONGEST = 20_000
# What a tool that pages may fill, leaving room for warnings and for the line that says how to go on.
PAGE = 16_000


class Reply:
    """`parts` become lines. `rest` says how to get more, if the reply must be cut.

    `data` is the result as JSON, and `brief_data` a shorter form for the bridge, where context is scarce.
    `job` and `exit_code` are for the call log, so that the editor can show how the call really went.
    """

    def __init__(
        self,
        *parts: str,
        warnings: Iterable[str] = (),
        rest: str = "Ask for less at a time.",
        data: dict[str, Any] | None = None,
        brief_data: dict[str, Any] | None = None,
        is_error: bool = False,
        pictures: Iterable[Picture] = (),
        job: str | None = None,
        exit_code: int | None = None,
    ) -> None:
        self.parts = list(parts)
        self.warnings = list(warnings)
        self.rest = rest
        self.data = data
        self.brief_data = brief_data
        self.is_error = is_error
        self.pictures = list(pictures)
        self.job = job
        self.exit_code = exit_code

    def render(self) -> str:
        text = "\n".join(redact(part) for part in (*self.warnings, *self.parts) if part)
        if len(text) > LONGEST:
            room = LONGEST - len(self.rest) - 80
            end = text.rfind("\n", room - 2000, room)
            if end < 0:
                end = room
            text = f"{text[:end]}\n[{len(text) - end:,} more characters. {self.rest}]"
        return text.encode(errors="replace").decode()
