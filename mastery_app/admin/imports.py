"""Upload a file, see what it would do, and undo it."""
