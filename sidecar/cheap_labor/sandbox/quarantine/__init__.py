"""Moves aside the files that sandboxed code planted, even after a crash."""
