"""Pages for learners and instructors."""
