"""What an instructor is shown."""

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)
