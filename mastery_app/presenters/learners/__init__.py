"""What learners are shown."""
