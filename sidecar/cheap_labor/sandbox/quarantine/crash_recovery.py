"""Posts a quarantine, and sees that its last check is made even if the sidecar is killed.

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
from cheap_labor.jobs.job import Job
from cheap_labor.jobs.runner import Jobs
from cheap_labor.process.reaper import GRACE_SECONDS
from cheap_labor.project.workdir import Workdir
from cheap_labor.sandbox.policy_builder import PolicyBuilder
from cheap_labor.sandbox.quarantine import move
from cheap_labor.sandbox.quarantine.detect import Quarantine, QuarantineState
from cheap_labor.sandbox.sensitive_scan import SensitiveScan

_AT_END_OF_INPUT = ("/bin/sh", "-c", 'read -r line; exec "$@"', "cheap-labor")


@contextmanager
def quarantined(
    jobs: Jobs, job: Job, workdir: Workdir, policy_builder: PolicyBuilder
) -> Iterator[Quarantine]:
    """Sandboxed code may write within the block, which must check on it when it has ended."""
    watch = QuarantineState.begin(job.id, workdir, policy_builder)
    path = storage.state_path("watches", f"{os.urandom(4).hex()}.json")
    quarantine = Quarantine(watch, path, policy_builder.look)
    command = [*_AT_END_OF_INPUT, sys.executable, "-P", "-m", __name__, str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd="/", start_new_session=True) as standby:
        try:
            storage.save(path, watch)
            yield quarantine
        finally:
            standby.kill()
            quarantine.remove_mount_points()
            path.unlink(missing_ok=True)
            move.offer_back(jobs, workdir.folder, watch.moved)


def recover(jobs: Jobs) -> None:
    """Finishes the watches of a killed sidecar, and adds what came of each to its lost job's result."""
    for path in storage.state_path("watches").glob("*.json"):
        try:
            watch = _finish(path)
            path.unlink(missing_ok=True)
            if watch and watch.notes:
                move.offer_back(jobs, Path(watch.root), watch.moved)
                jobs.find(watch.job).add_to_result("\n".join(watch.notes))
        except (OSError, UserError) as error:
            log().warning("the check after a lost job failed: %s", error)
            path.unlink(missing_ok=True)  # any later, it would take the user's new files for strays


def _finish(path: Path) -> QuarantineState | None:
    import psutil
    from filelock import FileLock

    with FileLock(path.with_name("lock")):
        watch = storage.load(path, QuarantineState)
        if watch is None or watch.is_over:
            return watch
        # What was made since a reboot can only be the user's.
        booted = psutil.boot_time()
        last_moment = booted if watch.began < booted else math.inf
        time.sleep(1.5 * GRACE_SECONDS)  # until the keepers have ended all sandboxed code
        quarantine = Quarantine(watch, path, SensitiveScan(Path(watch.root), frozenset(watch.hooks)).look)
        quarantine.check(lambda moment: moment < last_moment)
        quarantine.remove_mount_points()
        watch.is_over = True
        storage.save(path, watch)
        return watch


if __name__ == "__main__" and os.path.exists(sys.argv[1]):
    _finish(Path(sys.argv[1]))
