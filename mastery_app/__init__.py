"""Answers in; mastery, advice and class reports out."""
