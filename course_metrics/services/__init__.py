"""Everything that reads or writes this app's tables."""
