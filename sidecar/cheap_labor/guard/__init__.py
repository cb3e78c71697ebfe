"""Judges a change against the team's rules and the repository's history."""
