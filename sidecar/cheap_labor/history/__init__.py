"""What git history says: mining, scoring and the back-test."""

import os

# Our arrays are small, and starting a thread for each core doubles the time that numpy takes to load.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
