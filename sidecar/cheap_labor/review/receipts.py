"""Receipts: JSON files for each review. A clone or a model can write them, so reading trusts nothing."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from cheap_labor.base import bridge_folder, files, sensitive
from cheap_labor.base.errors import UserError
from cheap_labor.base.phrases import count, one_line, shortened
from cheap_labor.project.project import Project
from cheap_labor.redaction.mask import redact_values
from cheap_labor.review import scope
from cheap_labor.review.scope import Digests
from cheap_labor.review.verdict import ReviewFinding, Verdict

_FOLDER = "reviews"
_TIME = "%Y-%m-%dT%H-%M-%S.%fZ"
_LARGEST = 4 << 20
_MOST_SEARCHED = 100
_UNREADABLE = (UserError, OSError, ValueError, RecursionError)


_CommitId = Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")]


class ReviewedCommits(BaseModel):
    """A review of commits, and not of the work tree. `unseen` files changed in them, but weren't shown."""

    label: str
    old: _CommitId | None
    new: _CommitId
    ref: Annotated[str, Field(pattern="^refs/")] | None
    unseen: list[str]


class Subject(BaseModel):
    """Who reviewed what. `files` holds the content that the reviewer saw, and `head` is where git stood."""

    version: Literal[1] = 1
    reviewer: str
    provider: str
    endpoint: str | None = None
    model: str | None = None
    files: Digests
    commits: ReviewedCommits | None = None
    head: _CommitId | None = None


class _StoredVerdict(Verdict):
    status: Literal["COMPLETED"]
    citedFiles: Digests


@dataclass(frozen=True)
class Receipt:
    """`cited` holds the files that a finding names, though the reviewer didn't see them."""

    folder: Path
    time: datetime
    subject: Subject
    verdict: Verdict
    cited: Digests

    @property
    def reviewer(self) -> str:
        model = f" ({self.subject.model})" if self.subject.model else ""
        return shortened(one_line(self.subject.reviewer + model), 100)


@dataclass(frozen=True)
class Failure:
    time: datetime
    cause: str


def begin(project: Project, subject: Subject, request: Any, shown: str, parent: Path | None = None) -> Path:
    """Makes a receipt's folder, with all that is known before the reply. `request` is masked already."""
    name = datetime.now(UTC).strftime(_TIME)
    folder = parent / name if parent else bridge_folder.prepare(project.root, f"{_FOLDER}/{name}")
    summary = {
        "scopeHash": files.digest_of(shown.encode(errors="replace")),
        "scopePaths": sorted(subject.files),
        "head": project.baseline().head,
    }
    _write(folder / "request.json", request)
    _write(folder / "receipt.json", subject.model_dump() | summary)
    return folder


def keep_response(folder: Path, response: Any) -> None:
    _write(folder / "response.json", redact_values(response))


def fail(project: Project, folder: Path, cause: str) -> None:
    _write(folder / "failure.json", redact_values({"cause": cause}))
    project.changed.emit()


def complete(project: Project, folder: Path, subject: Subject, verdict: Verdict) -> Receipt:
    """Writes the verdict, which is what makes a receipt count."""
    masked = Verdict.model_validate(redact_values(verdict.model_dump()))
    masked.findings = [
        _placed(project, finding, given.path, subject.files)
        for finding, given in zip(masked.findings, verdict.findings, strict=True)
    ]
    named = {finding.path for finding in masked.findings if finding.path}
    cited = scope.digests(project.root, sorted(named - subject.files.keys()))
    stored = {"status": "COMPLETED", "artifactDir": str(folder), **masked.model_dump(), "citedFiles": cited}
    _write(folder / "verdict.json", stored)
    project.changed.emit()
    return Receipt(folder, _time_of(folder.name), subject, masked, cited)


def listed(project: Project) -> Iterator[Receipt]:
    """The project's completed receipts, newest first. Any that can't be read is passed over."""
    for name in _names(project):
        with suppress(*_UNREADABLE):
            yield _read(project, name)


def last_failure(project: Project) -> Failure | None:
    """Why the latest review has no verdict, if it failed."""
    for name in _names(project)[:1]:
        with suppress(*_UNREADABLE, KeyError, TypeError):
            return Failure(_time_of(name), str(_document(project, name, "failure.json")["cause"]))
    return None


def _names(project: Project) -> list[str]:
    try:
        names = os.listdir(bridge_folder.locate(project.root, _FOLDER))
    except (UserError, OSError):
        return []
    # One dated in the future would otherwise hide every real review.
    now = datetime.now(UTC).strftime(_TIME)
    return sorted((name for name in names if name <= now), reverse=True)[:_MOST_SEARCHED]


def _document(project: Project, name: str, file: str) -> Any:
    path = bridge_folder.locate(project.root, f"{_FOLDER}/{name}/{file}")
    return json.loads(files.read_regular(path, _LARGEST))


def _read(project: Project, name: str) -> Receipt:
    verdict = _StoredVerdict.model_validate(_document(project, name, "verdict.json"))
    subject = Subject.model_validate(_document(project, name, "receipt.json"))
    keys = subject.files.keys() | verdict.citedFiles.keys()
    if any(each.path and each.path not in keys for each in verdict.findings):
        raise ValueError("a finding's file has no digest")
    if keys and set(project.path_keys.typed_keys(keys, project.root)) != keys:
        raise ValueError("a path is not one of the project's")
    folder = bridge_folder.locate(project.root, f"{_FOLDER}/{name}")
    return Receipt(folder, _time_of(name), subject, verdict, verdict.citedFiles)


def _placed(project: Project, finding: ReviewFinding, path: str, reviewed: Digests) -> ReviewFinding:
    """The finding at its file's key. A path or a line that doesn't exist moves into the message."""
    key = _key_of(project, path, reviewed)
    if key is None:
        message = f"{finding.path}: {finding.message}" if path else finding.message
        return finding.model_copy(update={"path": "", "message": message})
    lines = _line_count(project.root / key, reviewed.get(key))
    if lines is None or finding.line <= max(lines, 1):
        return finding.model_copy(update={"path": key})
    message = f"{finding.message} (Given for line {finding.line}, but the file has {count(lines, 'line')}.)"
    return finding.model_copy(update={"path": key, "line": 1, "message": message})


def _key_of(project: Project, path: str, reviewed: Digests) -> str | None:
    """The key of the file that a finding names, even if the model left a diff's a/ or b/ on."""
    spellings = (path, path.removeprefix("b/"), path.removeprefix("a/"))
    keys = list(filter(None, map(project.path_keys.key, spellings)))
    present = (key for key in keys if os.path.isfile(project.root / key) and not sensitive.is_inside_git(key))
    return next((key for key in keys if key in reviewed), None) or next(present, None)


def _line_count(file: Path, reviewed_digest: str | None) -> int | None:
    """The file's number of lines. None if it is no regular file, or has changed since it was reviewed."""
    if file.is_symlink():
        return None
    try:
        content = files.read_regular(file, _LARGEST)
    except (UserError, OSError):
        return None
    return len(content.splitlines()) if reviewed_digest in (None, files.digest_of(content)) else None


def _time_of(name: str) -> datetime:
    return datetime.strptime(name, _TIME).replace(tzinfo=UTC)


def _write(path: Path, document: Any) -> None:
    files.write_atomically(path, json.dumps(document, indent=2).encode() + b"\n")
