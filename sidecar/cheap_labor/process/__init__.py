"""Child processes. All that is particular to Unix is here."""
