"""The one error type that reaches users and models."""

import logging


class UserError(Exception):
    """Something expected went wrong. The message names the cause and the next step."""


def explain(error: BaseException) -> str:
    """What to tell whoever made the call. A bug's traceback goes to the log instead."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        place = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{place}. Fix that and try again."
    logging.getLogger("cheap_labor").error("unexpected error", exc_info=error)
    return f"Internal error ({type(error).__name__}: {error}). `cheap-labor logs` has the details."
