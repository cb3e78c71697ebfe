"""The entry point and the tiny clients. Standard library only, and little of that."""
