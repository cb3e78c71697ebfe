"""ChatGPT plans and reviews, Codex implements, and the repository's history guards every edit."""

__version__ = "0.3.0"
