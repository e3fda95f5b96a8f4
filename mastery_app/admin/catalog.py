"""Courses, components, items and people."""
