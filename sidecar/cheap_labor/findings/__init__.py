"""Reads a change's diff: for line findings, at the line that still needs changing, and for weaker clues.

`rules` and `clues` each work on a `comparison`. `replay` tells which rules misfire in a repository.
"""
