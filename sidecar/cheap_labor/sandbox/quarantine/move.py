"""Moves out of a project what sandboxed code may have planted, and offers it back: it may be the user's."""

import os
import shlex
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from cheap_labor.base import files, phrases, sensitive, storage
from cheap_labor.base.errors import UserError
from cheap_labor.consent.gate import ApprovalRequest
from cheap_labor.files import diffs, text
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.runner import Jobs
from cheap_labor.jobs.state import JobOutcome
from cheap_labor.jobs.writers import Busy

_MOST_SHOWN_FILES = 40
_LARGEST_SHOWN = 20_000
_RETRY_SECONDS = 0.5
_WHY = (
    "These files appeared while sandboxed code could write, and tools act on them unasked, so they were "
    "moved out of the project. Approve if you or your editor made them, or if you want them."
)


def move(root: Path, names: list[str]) -> Path:
    """Returns the folder that now holds them."""
    kept = storage.project_state(root, "set-aside", time.strftime("%Y%m%d-%H%M%S-") + os.urandom(2).hex())
    for name in names:
        (kept / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(root / name, kept / name)
    return kept


def note(root: Path, names: list[str], kept: Path) -> str:
    return (
        f"{phrases.listed(names)} appeared while sandboxed code ran, and git, Codex or an editor would act "
        f"on it unasked. It was moved to {kept}, so tell the user: it may be their own. They can put it back "
        f"with `{shlex.join(['cp', '-R', f'{kept}/.', str(root)])}`."
    )


def offer_back(jobs: Jobs, root: Path, moved: Mapping[str, str]) -> None:
    """Asks the human, in a job of its own. `moved` gives the folder that holds each name."""
    offered = {name: found for name, kept in moved.items() if (found := _showable(Path(kept), name))}
    sources = {path: source for found in offered.values() for path, source in found.items()}
    if not sources:
        return
    shown = [diffs.between(path, None, source.read_bytes(), masked=False) for path, source in sources.items()]
    request = ApprovalRequest(
        root, f"Put back {phrases.listed(list(offered), 3)}", "\n".join([_WHY, "", *shown])
    )

    def work(job: Job) -> JobOutcome:
        # Under another writing job they would only be moved out again.
        while not job.cancelled.is_set():
            with suppress(Busy), jobs.writing(root, alone=True):
                return _put_back(root, sources)
            job.cancelled.wait(_RETRY_SECONDS)
        return JobOutcome("cancelled", "Nothing was put back.")

    with suppress(UserError):  # too many questions wait, and the note says how to do it by hand
        jobs.start(root, "put back", request.title, work, request=request)


def _showable(kept: Path, name: str) -> dict[str, Path]:
    """The files at or below `name`, if a model may ask to write them all and the human can read them all."""
    top = kept / name
    if top.is_symlink() or not sensitive.runs_unasked(name):
        return {}
    try:
        found = [each for each in (top, *top.rglob("*")) if each.is_symlink() or not each.is_dir()]
        sources = {each.relative_to(kept).as_posix(): each for each in sorted(found)}
        if len(sources) > _MOST_SHOWN_FILES or any(map(sensitive.protected_name, sources)):
            return {}
        return sources if all(map(_is_short_text, found)) else {}
    except (OSError, UserError):
        return {}


def _is_short_text(path: Path) -> bool:
    return not path.is_symlink() and text.is_text(files.read_regular(path, _LARGEST_SHOWN))


def _put_back(root: Path, sources: Mapping[str, Path]) -> JobOutcome:
    left = []
    for path, source in sources.items():
        if is_vacant(root / path):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, root / path)
        else:
            left.append(str(source))
    if left:
        return JobOutcome(
            "incomplete", f"Not put back, as something else is there now: {phrases.listed(left)}"
        )
    return JobOutcome("done", f"Put back {phrases.listed(list(sources))}.")


def is_vacant(place: Path) -> bool:
    """Whether nothing is at `place`, and no link on the way leads elsewhere."""
    return place.resolve() == place and not place.exists()
