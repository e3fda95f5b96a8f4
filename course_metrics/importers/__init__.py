"""Clickstream files, on the reading and import machinery of `mastery_app.importers`."""
