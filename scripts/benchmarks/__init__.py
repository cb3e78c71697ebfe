"""Each module with a `run(lab)` function is one group of rows. A slow one sets `ON_REQUEST`."""
