"""Whom a request is about."""

from functools import cache
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework import serializers

from mastery_app import inputs
from mastery_app.core.errors import InvalidInputError
from mastery_app.storage import primary


class Who(serializers.Serializer[Any]):
    """The part of a query that may name someone."""

    user = serializers.CharField(required=False, trim_whitespace=False, help_text="A user's primary key.")
    username = serializers.CharField(required=False, trim_whitespace=False, help_text="In place of `user`.")
    learner = serializers.CharField(required=False, trim_whitespace=False, help_text="An outside id.")


def named(query: dict[str, Any]) -> dict[str, Any]:
    return {name: query[name] for name in ("user", "username", "learner") if name in query}


def _primary_key(value: object) -> Any:
    pk = inputs.clean_user(inputs.clean_key(value))
    try:
        get_user_model()._meta.pk.run_validators(pk)  # a database refuses a number past its column's range
    except ValidationError as error:
        raise ValueError(" ".join(error.messages)) from error
    return pk


_USER = {"user": inputs.optional(_primary_key), "username": inputs.optional(inputs.clean_key)}


@primary.reading()
def _by_username(username: str) -> Any:
    model = get_user_model()
    try:
        return model._base_manager.values_list("pk", flat=True).get(**{model.USERNAME_FIELD: username})
    except (model.DoesNotExist, model.MultipleObjectsReturned) as error:
        raise InvalidInputError({"username": _("No single user is called %.80r.") % username}) from error


class People:
    """Looks each username up once."""

    def __init__(self) -> None:
        self._by_username = cache(_by_username)

    def resolved(self, given: dict[str, Any]) -> dict[str, Any]:
        """The same arguments, with a primary key in place of a username."""
        user, username = inputs.cleaned(_USER, {name: given.get(name) for name in _USER}).values()
        if username is not None:
            if user is not None:
                raise InvalidInputError({"username": _("Give `user` or `username`, not both.")})
            user = self._by_username(username)
        return {name: value for name, value in given.items() if name != "username"} | {"user": user}
