"""The threads on which git runs while its caller does something else."""

from concurrent.futures import ThreadPoolExecutor

# Each call uses one thread for a moment, so this is plenty for several chats at once.
background_pool = ThreadPoolExecutor(16, "git")
