"""What the human has before them in their editor."""
