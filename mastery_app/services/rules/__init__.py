"""Rules: running them, choosing one, changing it and taking that back."""

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)
