"""Whom a failed call of an adapter is about, so that exporting or erasing them finds it."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Model

from mastery_app import inputs
from mastery_app.catalog.privacy import Subject

_MOST_HOPS = 3
_MOST_ROWS = 200


def named_in(answers: Iterable[Mapping[str, Any]]) -> set[Subject]:
    """From what an adapter gave, or from a signal's arguments, however wrong the rest of it is."""
    found = (
        Subject(
            _valid(inputs.clean_key, given, "course", "course_id") or "",
            _valid(inputs.clean_user, given, "user", "user_id"),
            _valid(inputs.clean_key, given, "learner"),
        )
        for given in answers
    )
    return {subject for subject in found if subject.user is not None or subject.outside_id is not None}


def _valid(clean: Callable[[Any], Any], given: Mapping[str, Any], *names: str) -> Any:
    for name in names:
        with suppress(ValueError):
            return clean(given.get(name))
    return None


def nearest_users(values: Iterable[Any]) -> set[Subject]:
    """The users among these values, or else those that the fewest relations lead to from their rows."""
    rows = [value for value in values if isinstance(value, Model)]
    for _hop in range(_MOST_HOPS):
        if any(isinstance(row, get_user_model()) for row in rows):
            break
        rows = [other for row in rows for other in _related(row)][:_MOST_ROWS]
    return {Subject("", row.pk, None) for row in rows if isinstance(row, get_user_model())}


def _related(row: Model) -> list[Model]:
    """Beside a field called `user`, other users are likelier to be graders than learners."""
    links: list[Any] = [field for field in row._meta.fields if field.is_relation]
    links += row._meta.many_to_many if row.pk is not None else []
    found: list[Model | None] = []
    for field in [field for field in links if field.name == "user"] or links:
        with suppress(ObjectDoesNotExist):
            value = getattr(row, field.name)
            found += value.all()[:_MOST_ROWS] if field.many_to_many else [value]
    return [other for other in found if other is not None]
