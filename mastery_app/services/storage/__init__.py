"""Transactions, locks, bulk SQL, and work that is kept for later."""

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)
