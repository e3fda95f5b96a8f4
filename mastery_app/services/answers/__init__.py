"""Answers on their way into the log, one at a time or many."""

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)
