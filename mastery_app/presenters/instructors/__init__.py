"""What instructors are shown."""
