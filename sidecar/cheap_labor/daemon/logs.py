"""The sidecar's log: masked, private and bounded."""

import logging
from logging.handlers import RotatingFileHandler

from cheap_labor.base import state_dirs
from cheap_labor.base.errors import log
from cheap_labor.redaction.mask import redact

LARGEST = 2 << 20


class _MaskingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))[:20_000]


def start_logging(*, also_to_terminal: bool) -> None:
    file = RotatingFileHandler(
        state_dirs.log_file(), maxBytes=LARGEST, backupCount=1, errors="backslashreplace"
    )
    handlers: list[logging.Handler] = [file]
    if also_to_terminal:
        handlers.append(logging.StreamHandler())
    for handler in handlers:
        handler.setFormatter(_MaskingFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=handlers, force=True)
    log().setLevel(logging.INFO)
    logging.raiseExceptions = False  # a full disk must not fail the call that is being logged
