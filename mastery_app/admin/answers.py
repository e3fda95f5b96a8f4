"""The answer log, read-only."""
