"""Git, paths, processes, redaction, storage and errors."""
