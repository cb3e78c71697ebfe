"""Finds the files into which a command may have copied a secret file's masked stand-in."""

from contextlib import suppress
from pathlib import Path

from cheap_labor.base import files, phrases
from cheap_labor.base.errors import UserError
from cheap_labor.redaction.mask import MASK
from cheap_labor.sandbox.policy import Policy

_MOST_READ, _LARGEST = 300, 1 << 20


def warning(folder: Path, changed: list[str], policy: Policy | None) -> str:
    """A chat can't tell by itself, as the real secrets are masked for it in the same way."""
    if policy is None or set(policy.secrets) <= set(policy.unreadable):
        return ""
    # A dotenv file sorts first.
    candidates = sorted(changed, key=lambda name: Path(name).name)[:_MOST_READ]
    holding = [phrases.one_line(name) for name in candidates if _holds_a_mask(folder / name)]
    if not holding:
        return ""
    return (
        "In the sandbox, secret files read with masks, and now there is a mask in "
        f"{phrases.listed(holding, 5)}. If it was copied there, it is no real value: undo this, "
        "or tell the user to fill it in."
    )


def _holds_a_mask(file: Path) -> bool:
    with suppress(OSError, UserError):
        return file.resolve() == file and MASK.strip("[]").encode() in files.read_regular(file, _LARGEST)
    return False
