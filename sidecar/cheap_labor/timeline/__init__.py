"""Saved states of a project's files, and the way back to them."""
