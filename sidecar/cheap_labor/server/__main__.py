"""The sidecar as clients start it: detached, and listening before anything slow is imported."""

import os

from cheap_labor.server.sockets import claim

if os.fork():
    os._exit(0)  # the starter reaps this process, so the sidecar is nobody's child
if sockets := claim():
    os.dup2(2, 1)
    from cheap_labor.server.sidecar import serve

    serve(sockets)
