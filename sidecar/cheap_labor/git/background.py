"""The threads on which git runs while its caller does something else."""

from concurrent.futures import ThreadPoolExecutor

background_pool = ThreadPoolExecutor(16, "git")
