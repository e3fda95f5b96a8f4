"""The plain Django that several benchmarks compare with. Each is a name and some work."""

from collections.abc import Sequence
from functools import cache, partial
from http.cookies import SimpleCookie
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.color import no_style
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from benchmarks.harness import Work, seconds
from mastery_app.models import Answer
from mastery_app.storage import bulk

Yardstick = tuple[str, Work]


def signed_in(user: Any = None) -> Client:
    """By default, as a superuser."""
    users = get_user_model().objects
    client = Client()
    client.force_login(user or users.get_or_create(username="admin", is_staff=True, is_superuser=True)[0])
    return client


def visit(client: Client, address: str, data: Any = None) -> Work:
    """With `data`, a POST. It can be pickled, and so be done in another process."""
    return partial(_visit, client.cookies, address, data)


@cache
def _browser() -> Client:
    return Client()


def _visit(cookies: SimpleCookie, address: str, data: Any) -> bytes:
    client = _browser()
    client.cookies = cookies
    response = client.post(address, data) if data else client.get(address)
    if response.status_code != 200:
        raise RuntimeError(f"{address} answered {response.status_code}.")
    return response.getvalue()


def user_list() -> Yardstick:
    users = get_user_model().objects
    users.bulk_create(users.model(username=f"listed{number}") for number in range(100 - users.count()))
    work = visit(signed_in(), reverse("admin:auth_user_changelist"))
    work()
    return "the admin's list of 100 users", work


def reading_answers(**among: Any) -> Yardstick:
    # With times left as integers: making datetimes would slow the yardstick, and flatter us.
    rows = Answer.objects.filter(**among).values_list("learner", "item", "score", bulk.microseconds("at"))
    return "reading those answers with values_list", lambda: list(rows.all())


def empty(model: Any) -> None:
    with connection.cursor() as cursor:
        for statement in connection.ops.sql_flush(no_style(), [model._meta.db_table], allow_cascade=True):
            cursor.execute(statement)


def bulk_create_again(model: Any) -> float:
    """The seconds to write a table's rows anew in the order of time. Reading them is not timed."""
    fields: Sequence[str] = [field.attname for field in model._meta.fields if not field.primary_key]
    rows = list(bulk.raw_rows(model.objects.order_by("at").values_list(*fields)))
    empty(model)

    @transaction.atomic
    def write() -> None:
        for batch in bulk.batched(rows, 5000):
            model.objects.bulk_create(model(**dict(zip(fields, row, strict=True))) for row in batch)

    return seconds(write)
