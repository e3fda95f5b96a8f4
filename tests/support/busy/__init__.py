"""A host under gunicorn, whose learners go on answering during each kind of bulk work."""
