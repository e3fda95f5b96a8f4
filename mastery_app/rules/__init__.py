"""Criteria made ready to run, and which rule holds where."""
