"""The REST API. It builds on that of mastery_app."""
