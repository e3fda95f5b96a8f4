"""Pages for learners and instructors, and the forms that the admin shares with them."""

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)
