"""Judges a change against the team's rules and the repository's history.

`decision` says why a file is flagged, `judge` gathers the facts for it, and `messages` words the answer.
"""
