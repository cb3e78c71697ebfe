"""The demo: a small repository with a past, and the story told on it."""
