"""Paths, files, settings, storage and errors."""
