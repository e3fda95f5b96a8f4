"""The nightly job, its analyses, and the reports that it publishes."""

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)
