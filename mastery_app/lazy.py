"""Import on first use, so that a web process starts without numpy."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any


class _Deferred:
    """Stands for a module. It has no `__dict__` of its own, so a test's patch reaches the module's."""

    __slots__ = ("_load",)

    def __init__(self, name: str) -> None:
        object.__setattr__(self, "_load", cache(partial(import_module, name)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._load(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._load(), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._load(), name)


def submodules(package: str) -> Callable[[str], Any]:
    """A package's `__getattr__`: `from package import module` then loads the module when it is first used."""

    @cache
    def deferred(name: str) -> _Deferred:
        if name.startswith("_") or not find_spec(f"{package}.{name}"):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return _Deferred(f"{package}.{name}")

    return deferred
