"""Pending calls and jobs are stored with a handler's name, which stays the same when its code moves."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.utils.translation import gettext as _

from mastery_app.core.errors import MasteryError

H = TypeVar("H", bound=Callable[..., Any])

_by_name: dict[str, Callable[..., Any]] = {}


def named(name: str) -> Callable[[H], H]:
    """Every process must know the handler, so import its module from `AppConfig.ready()`."""

    def register(handler: H) -> H:
        _by_name[name] = handler
        return handler

    return register


def name_of(handler: Callable[..., Any]) -> str:
    return next(name for name, known in _by_name.items() if known is handler)


def get(name: str) -> Callable[..., Any]:
    if name not in _by_name:
        raise MasteryError(_("No installed app carries out “%s”.") % name)
    return _by_name[name]
