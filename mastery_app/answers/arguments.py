"""Keep a signal's arguments as JSON, so that a failed call can be made again."""

from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db import router
from django.db.models import Model, QuerySet
from django.utils.dateparse import parse_duration
from django.utils.translation import gettext as _

from mastery_app.core.errors import MasteryError

MAX_DEPTH = 20

# Written with str(), and read with these. As text, NaN fits every database.
_SCALARS: dict[type, Callable[[str], Any]] = {
    Integral: int,
    Real: float,
    Decimal: Decimal,
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
    timedelta: parse_duration,
    UUID: UUID,
}
_READERS = {kind.__name__: read for kind, read in _SCALARS.items()}


class RowGoneError(MasteryError):
    pass


class Lost:
    """Stands for what could not be kept, such as a request. An adapter that needs it fails again."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def __repr__(self) -> str:
        return f"<a {self._kind}, which was not kept>"

    def __str__(self) -> str:
        raise MasteryError(_("The call needs a %s, which could not be kept.") % self._kind)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{self!r} has no {name}")


def pack(value: Any, depth: int = 0, *, using: str | None = None) -> list[Any]:
    """A pair of a kind and its content. A row is kept as a reference into `using`, or its primary."""
    if value is None or isinstance(value, bool):
        return ["plain", value]
    if isinstance(value, str):
        return ["text", value.encode("unicode_escape").decode()]  # PostgreSQL's JSON holds no NUL
    if isinstance(value, Model):
        using = using or router.db_for_write(type(value), instance=value)
        return ["row", [value._meta.label, using, str(value.pk)]]
    if isinstance(value, type) and issubclass(value, Model):
        return ["model", value._meta.label]
    if isinstance(value, Mapping) and depth < MAX_DEPTH:
        return ["dict", [[pack(key, depth + 1), pack(inner, depth + 1)] for key, inner in value.items()]]
    if isinstance(value, list | tuple | set | frozenset | QuerySet) and depth < MAX_DEPTH:
        return ["list", [pack(inner, depth + 1) for inner in value]]
    scalars = ([kind.__name__, str(value)] for kind in _SCALARS if isinstance(value, kind))
    return next(scalars, ["lost", type(value).__name__])


def unpack(packed: list[Any]) -> Any:
    kind, content = packed
    readers: dict[str, Callable[[Any], Any]] = {
        "plain": lambda value: value,
        "text": lambda text: text.encode().decode("unicode_escape"),
        "row": lambda reference: _row(*reference),
        "model": apps.get_model,
        "dict": lambda pairs: {unpack(key): unpack(value) for key, value in pairs},
        "list": lambda values: [unpack(value) for value in values],
        "lost": Lost,
    }
    return (readers | _READERS)[kind](content)


def _row(label: str, using: str | None, pk: str) -> Model:
    if row := apps.get_model(label)._base_manager.using(using).filter(pk=pk).first():
        return row
    raise RowGoneError(_("The call is about %(model)s %(pk)s, which is gone.") % {"model": label, "pk": pk})


def describe(packed: list[Any]) -> str:
    """For people to read, without a query."""
    kind, content = packed
    if kind == "dict":
        return ", ".join(f"{describe(key)}: {describe(value)}" for key, value in content)
    if kind == "list":
        return f"[{', '.join(map(describe, content))}]"
    if kind == "row":
        return f"{content[0]} {content[2]}"
    return repr(unpack(packed)) if kind in ("text", "lost") else str(content)
