"""The mathematics of mastery, on arrays. Nothing here imports Django."""
