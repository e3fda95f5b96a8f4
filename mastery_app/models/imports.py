"""Imported files, kept so that an import can be undone."""
