"""Each module with a `run(lab)` function is one group of rows."""
