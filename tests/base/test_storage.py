import subprocess
import sys
from dataclasses import dataclass

from cheap_labor.base.storage import Store

# Dies as SIGKILL would, holding the lock, with the new text written but not yet in place.
HALF_A_WRITE = """
import os
from dataclasses import dataclass
from cheap_labor.base.storage import Store

@dataclass
class Counter:
    value: int = 0

os.replace = lambda *_: os._exit(9)
with Store("counter.json", Counter).edit() as counter:
    counter.value = 99
"""


@dataclass
class Counter:
    value: int = 0


def test_a_writer_that_dies_leaves_the_old_document_and_no_lock():
    store = Store("counter.json", Counter)
    with store.edit() as counter:
        counter.value = 1
    assert subprocess.run([sys.executable, "-c", HALF_A_WRITE]).returncode == 9
    with store.edit() as counter:
        counter.value += 1
    assert store.read().value == 2
