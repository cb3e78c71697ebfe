"""What git history says: mining, scoring and the back-test."""
