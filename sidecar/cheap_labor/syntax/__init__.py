"""Parses source code, for `read_file`'s outline and for the guard's line findings."""
