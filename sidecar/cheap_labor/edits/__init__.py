"""Changes that a chat drafts itself: text edits and commits."""
