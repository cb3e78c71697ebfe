"""One command, from its words to its result."""
