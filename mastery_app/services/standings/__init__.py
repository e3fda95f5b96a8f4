"""From the answer log to progress."""

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)
