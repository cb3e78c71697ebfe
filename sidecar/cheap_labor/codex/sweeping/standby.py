"""Posts a sentry, and sees that its last check is made even if the sidecar is killed.

A shell stands by, reading a pipe that only the sidecar holds. If that closes, the shell runs this module.
If it is killed as well, as by a power cut, the next sidecar makes the check.
"""

import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cheap_labor.base import storage
from cheap_labor.base.errors import UserError, log
from cheap_labor.base.redaction import redact
from cheap_labor.codex.confining.planner import Planner
from cheap_labor.codex.confining.survey import Survey
from cheap_labor.codex.keeper import GRACE_SECONDS
from cheap_labor.codex.sweeping import set_aside
from cheap_labor.codex.sweeping.sentry import Sentry, Watch
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.runner import Jobs
from cheap_labor.workbench.bench import Workbench

_AT_END_OF_INPUT = ("/bin/sh", "-c", 'read -r line; exec "$@"', "cheap-labor")


@contextmanager
def posted_sentry(jobs: Jobs, job: Job, bench: Workbench, planner: Planner) -> Iterator[Sentry]:
    """Sandboxed code may write within the block, which must check on it when it has ended."""
    watch = Watch.begin(job.id, bench, planner)
    path = storage.state_path("watches", f"{os.urandom(4).hex()}.json")
    sentry = Sentry(watch, path, planner.look)
    command = [*_AT_END_OF_INPUT, sys.executable, "-P", "-m", __name__, str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd="/", start_new_session=True) as standby:
        try:
            storage.save(path, watch)
            yield sentry
        finally:
            standby.kill()
            sentry.remove_mount_points()
            path.unlink(missing_ok=True)
            set_aside.offer_back(jobs, bench.folder, watch.moved)


def recover(jobs: Jobs) -> None:
    """Finishes the watches of a killed sidecar, and adds what came of each to its lost job's result."""
    for path in storage.state_path("watches").glob("*.json"):
        try:
            watch = _finish(path)
            path.unlink(missing_ok=True)
            if watch and watch.notes:
                set_aside.offer_back(jobs, Path(watch.root), watch.moved)
                job = jobs.find(watch.job)
                job.update(result="\n".join([job.record.result, *map(redact, watch.notes)]))
        except (OSError, UserError) as error:
            log().warning("the check after a lost job failed: %s", error)
            path.unlink(missing_ok=True)  # any later, it would take the user's new files for strays


def _finish(path: Path) -> Watch | None:
    import psutil
    from filelock import FileLock

    with FileLock(path.with_name("lock")):
        watch = storage.load(path, Watch)
        if watch is None or watch.is_over:
            return watch
        # What was made since a reboot can only be the user's.
        booted = psutil.boot_time()
        last_moment = booted if watch.began < booted else math.inf
        time.sleep(1.5 * GRACE_SECONDS)  # until the keepers have ended all sandboxed code
        sentry = Sentry(watch, path, Survey(Path(watch.root), frozenset(watch.hooks)).look)
        sentry.check(lambda moment: moment < last_moment)
        sentry.remove_mount_points()
        watch.is_over = True
        storage.save(path, watch)
        return watch


if __name__ == "__main__" and os.path.exists(sys.argv[1]):
    _finish(Path(sys.argv[1]))
