"""The terminal door: one module per group of verbs."""
