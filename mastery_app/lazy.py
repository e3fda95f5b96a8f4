"""Import on first use, so that a web process starts without numpy."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def submodules(package: str) -> Callable[[str], Any]:
    """A package's `__getattr__`."""

    def load(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{package}.{name}")

    return load
