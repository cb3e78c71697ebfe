"""The sidecar as clients start it: listening before anything slow is imported."""

import os

from cheap_labor.server.sockets import claim

if sockets := claim():
    os.dup2(2, 1)
    from cheap_labor.server.sidecar import serve

    serve(sockets)
