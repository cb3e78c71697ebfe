"""The sidecar as clients start it: listening before anything slow is imported."""

import gc
import os

from cheap_labor.daemon.sockets import claim

# By default, collections take a third of the time that a large artifact takes to read.
gc.set_threshold(20_000)
if sockets := claim():
    os.dup2(2, 1)
    from cheap_labor.daemon.main import serve

    serve(sockets)
