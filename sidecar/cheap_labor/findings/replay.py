"""Replays a repository's latest commits, in a process of its own, to see which rules misfire there.

Arguments: ROOT COMMIT. Each commit is taken as complete, so whatever it raises is a false alarm.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from cheap_labor.base.errors import UserError
from cheap_labor.findings import misfires, rules
from cheap_labor.findings.commits import Past
from cheap_labor.git.gateway import Git
from cheap_labor.process import lifeline

_SECONDS = 15  # what is left over waits for the next replay


def replay(git: Git, head: str) -> None:
    deadline = time.monotonic() + _SECONDS
    window = misfires.window(git, head)
    fired = misfires.stored(git)
    unseen = [commit for commit in window if commit not in fired]
    with suppress(UserError):  # git took too long, or lacks old contents
        history = Past(git)
        for commit in unseen:
            past = history.commit(commit)
            findings = rules.find(past.comparison()) if past else ()
            fired[commit] = sorted({each.rule for each in findings})
            if time.monotonic() > deadline:
                break
    misfires.store(git, {commit: fired.pop(commit) for commit in window if commit in fired} | fired)


if __name__ == "__main__":
    lifeline.exit_with_parent()
    os.nice(5)
    replay(Git(Path(sys.argv[1])), sys.argv[2])
