"""Processes for work that several cores can share. None outlives its parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

_MOST = 8


@contextmanager
def pool(tasks: int) -> Iterator[Executor]:
    os.environ["PYTHONSAFEPATH"] = "1"  # or each worker would import from the repository that it starts in
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"  # it tidies up after a kill, and need not say so
    size = min(tasks, os.cpu_count() or 1, _MOST)
    executor = ProcessPoolExecutor(size, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    def end_with_it() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to report
    threading.Thread(target=end_with_it, daemon=True).start()
