"""Rules and their audit log."""
