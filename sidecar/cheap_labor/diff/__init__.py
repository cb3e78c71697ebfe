"""A diff as a value: read from text once, then masked and paged, and made into text last."""
