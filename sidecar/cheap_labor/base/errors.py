"""The one error type that reaches users and models, and the log that takes the rest."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from logging import Logger


class UserError(Exception):
    """Something expected went wrong. The message names the cause and the next step."""


def log() -> "Logger":
    import logging  # most commands never log

    return logging.getLogger("cheap_labor")


def explain(error: BaseException) -> str:
    """What to tell whoever made the call. A bug's traceback goes to the log instead."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        place = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{place}. Fix that and try again."
    log().error("unexpected error", exc_info=error)
    return f"Internal error ({type(error).__name__}: {error}). `cheap-labor logs` has the details."
