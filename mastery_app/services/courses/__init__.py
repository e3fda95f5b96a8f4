"""What a course consists of: components, items, prerequisites and people."""

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)
