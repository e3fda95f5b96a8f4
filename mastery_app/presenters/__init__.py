"""What learners and instructors are shown."""
