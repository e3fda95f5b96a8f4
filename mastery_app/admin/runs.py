"""Nightly runs and background jobs."""
