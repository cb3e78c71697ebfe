"""The door for a coding agent's hooks."""
