"""Read the files that schools already have. `runs.py` is the way in, and `base.py` the way to add a format."""
