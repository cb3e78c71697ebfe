"""The secrets that a commit would add."""

import os
from contextlib import suppress

from cheap_labor.base import sensitive
from cheap_labor.base.errors import UserError
from cheap_labor.files import text
from cheap_labor.project.workdir import Workdir
from cheap_labor.redaction import secret_files
from cheap_labor.redaction.find import Secret, find_secrets, line_of
from cheap_labor.redaction.patterns import find_by_pattern, merged
from cheap_labor.redaction.variable_names import role_of


def possible_secrets(workdir: Workdir, keys: list[str], head: str | None) -> list[str]:
    """Refuses a new key, one of the project's own values, or a secret file's secret.

    Returns the files that add something less certain, such as a password in a setting.
    """
    root, doubts = workdir.project.root, []
    for key in keys:
        if os.path.islink(root / key) or not os.path.isfile(root / key):
            continue
        source = None
        with suppress(UserError):
            source = _as_text(text.read_bytes(root, key))
        if source is None:
            if sensitive.is_secret_file(key):
                doubts.append(key)
            continue
        added = _added(workdir, key, source, head)
        if certain := _certain(added, source, key):
            line = source.count("\n", 0, certain[0].start) + 1
            raise UserError(
                f"{key} holds a secret at line {line}, so nothing was committed. "
                "Leave it out with `files`, or ask the user to commit it."
            )
        if added:
            doubts.append(key)
    return doubts


def _as_text(content: bytes) -> str:
    return content.decode("utf-16" if text.is_utf16(content) else "utf-8", errors="replace")


def _added(workdir: Workdir, key: str, source: str, head: str | None) -> list[Secret]:
    """A chat's own text is judged by pattern alone and by whole lines: that confirms no guess."""
    path = key.removeprefix(workdir.prefix)
    masked = set(find_secrets(source, path))
    secrets = merged([*masked, *find_by_pattern(source, path)])
    if not secrets:
        return []
    before = _as_text(workdir.project.content_at(head, key) or b"")
    old_lines = set(before.splitlines())

    def is_new(secret: Secret) -> bool:
        if secret in masked:
            return source[secret.start : secret.end] not in before
        return line_of(source, secret).rstrip("\r") not in old_lines

    return list(filter(is_new, secrets))


def _certain(added: list[Secret], source: str, key: str) -> list[Secret]:
    """In a secret file nearly every value is masked. Only some are surely secrets."""
    starts = set()
    if added and sensitive.is_secret_file(key):
        starts = {each.start for each in find_by_pattern(source)}
        starts |= {entry.start for entry in secret_files.secret_entries(source) if role_of(entry.name)}
    return [
        each for each in added if each.kind == "key" or not starts.isdisjoint(range(each.start, each.end))
    ]
