"""Tables, files and charts."""

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)
