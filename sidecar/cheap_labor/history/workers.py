"""Processes for work that several cores can share. None outlives its parent."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from cheap_labor.process import lifeline

_MOST_WORKERS = 8


@contextmanager
def pool(tasks: int) -> Iterator[Executor]:
    os.environ["PYTHONSAFEPATH"] = "1"  # or each worker would import from the repository that it starts in
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"  # it tidies up after a kill, and need not say so
    size = min(tasks, os.cpu_count() or 1, _MOST_WORKERS)
    executor = ProcessPoolExecutor(size, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to report
    if parent := multiprocessing.parent_process():
        lifeline.exit_with_parent(parent.sentinel)
