"""Read the files that schools already have. `runs.py` is the way in; `base.py` adds a format."""
