"""The decision, as pure functions, and the patches that it reads."""
