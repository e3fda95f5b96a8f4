"""Learners who need help."""
