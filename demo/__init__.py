"""A small LMS that uses django-mastery through its public names alone."""
