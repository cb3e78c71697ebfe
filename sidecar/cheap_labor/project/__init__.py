"""One repository's live state: the current change, its evidence and its events."""
