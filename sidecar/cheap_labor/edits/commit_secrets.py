"""The secrets that a commit would add."""

import os
from contextlib import suppress

from cheap_labor.base import sensitive
from cheap_labor.base.errors import UserError
from cheap_labor.files import text
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction.find import find_secrets


def possible_secrets(workdir: Workdir, keys: list[str], head: str | None) -> list[str]:
    """Refuses a new key or secret file. Returns the files that add a mere password, as tests often do."""
    root, doubts = workdir.project.root, []
    for key in keys:
        if os.path.islink(root / key) or not os.path.isfile(root / key):
            continue
        source = ""
        with suppress(UserError):
            source = text.read_bytes(root, key).decode(errors="replace")
        secrets = find_secrets(source, key)
        if not secrets:
            continue
        before = workdir.project.content_at(head, key)
        known = (before or b"").decode(errors="replace")
        added = [secret for secret in secrets if source[secret.start : secret.end] not in known]
        # In a secret file every value is masked. Only one that is named like a secret is surely one.
        named = find_secrets(source) if sensitive.is_secret_file(key) else ()
        certain = [
            each
            for each in added
            if each.kind == "key" or any(each.start <= it.start < each.end for it in named)
        ]
        if certain := [each for each in certain if "XXXXXXXX" not in source[each.start : each.end]]:
            line = source.count("\n", 0, certain[0].start) + 1
            raise UserError(
                f"{key} holds a secret at line {line}, so nothing was committed. "
                "Leave it out with `files`, or ask the user to commit it."
            )
        if added:
            doubts.append(key)
    return doubts
