"""In a secret file everything is secret, but for names, structure and plain settings such as `DEBUG=true`."""

import re
from collections.abc import Iterator

from cheap_labor.redaction.assigned_values import LINE_CONTENT, QUOTED
from cheap_labor.redaction.known_formats import SecretSpan

_SHORT_SECRET_NAME = re.compile(
    r"(?i)pw|pin|salt|pepper|seed|code|key|hash|phrase|otp|cred|pass|secret|token"
)
_ENTRY = re.compile(r"[ \t]*(?:#[ \t]*)?(?:export )?[\"']?[\w./@:-]+?[\"']?[ \t]*(?:=|:(?=\s|[\"']))[ \t]*")
_PLAIN_SETTING = re.compile(
    r"[\"']?(?:[A-Za-z._/-]{0,15}|[\d.]{1,15}|\w+://[\w.-]+(?::\d+)?(?:/[a-z]{0,12}\d?)*|[\[{])[\"']?,?"
)
_STRUCTURE = re.compile(r"#|;|-----|\[[\w .-]*\]\Z|[\[\]{},]+\Z")


def every_value(text: str) -> Iterator[SecretSpan]:
    for line in LINE_CONTENT.finditer(text):
        entry = _ENTRY.match(text, *line.span())
        if entry and text[entry.end() : line.end()].strip("="):
            if not _is_plain(entry[0], text[entry.end() : line.end()]):
                quoted = QUOTED.match(text, entry.end(), line.end())
                yield quoted.span(quoted.lastindex or 0) if quoted else (entry.end(), line.end())
        elif not _STRUCTURE.match(line[0]) and not (entry and len(line[0]) < 40):
            yield line.span()


def _is_plain(name: str, value: str) -> bool:
    if value in ("true", "false", "{"):
        return True
    return bool(_PLAIN_SETTING.fullmatch(value)) and not _SHORT_SECRET_NAME.search(name)
