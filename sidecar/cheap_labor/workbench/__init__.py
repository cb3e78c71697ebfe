"""Reading, searching, editing, plans, checkpoints and commits."""
