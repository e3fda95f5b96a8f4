"""Answers on their way into the log, one at a time or many."""
