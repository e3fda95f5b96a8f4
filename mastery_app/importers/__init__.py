"""Read the files that schools already have. `runs.py` is the way in; `base.py` adds a format."""

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)
