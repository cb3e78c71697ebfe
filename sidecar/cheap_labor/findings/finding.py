"""A line finding, and the rules that make them."""

from dataclasses import dataclass

from cheap_labor.base import files

RULES = {
    "stale-import": "An import names something that the change removed or moved",
    "removed-name": "Code uses a name whose definition the change removed",
    "moved-path": "A file names a path that the change deleted or moved",
    "missing-export": "A new import names something that its module lacks",
    "broken-call": "A call no longer fits the changed signature",
    "stale-declaration": "A declaration no longer matches its function, or is missing",
    "stale-twin": "A value changed in one place, and not in another that got it in the same commit",
}


@dataclass(frozen=True, slots=True, order=True)
class LineFinding:
    """`path` and `line` still need changing, because of the change at `cause` and `cause_line`.

    `subject` is the name, path or value at stake. It may be a secret, so only `message` is ever shown.
    `demand` is the signature that the line must now fit, and `anchor` tells the line from others in its file.
    """

    path: str
    line: int
    rule: str
    message: str
    subject: str
    cause: str
    cause_line: int = 1
    commit: str | None = None
    demand: str = ""
    anchor: str = ""

    @property
    def fingerprint(self) -> str:
        """The same wherever lines move to. It holds no secret."""
        identity = self.rule, self.path, self.subject, self.cause, self.demand, self.anchor
        return files.digest_of(ascii(identity).encode())[:24]
