"""What git history says about files.

`fragility` flags the files that keep being fixed, and `model_advisor` names those that a change lacks.
Commits are read by `gitlog`, stored in a `journal`, and indexed by file in a `commit_table`.
"""

import os

# Our arrays are small, and starting a thread for each core doubles the time that numpy takes to load.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
