"""Everything that reads or writes this app's tables. Each module is loaded when it is first used."""

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)
