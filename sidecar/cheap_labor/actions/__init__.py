"""Each workflow, once: lock, judge, ask, apply, record. Every door calls these."""
