"""Reviewers, their receipts, and whether those still hold."""
