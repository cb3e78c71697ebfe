"""run_command: one command, from its words to its result."""
