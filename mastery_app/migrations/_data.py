"""What the data migrations share. Like them, it must go on meaning the same."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from django.db import migrations
from django.db.models import BigIntegerField, ExpressionWrapper, F

BATCH = 500
DAY = 86_400_000_000

Tables = Callable[[str], Any]  # from the name of a historical model to all its rows


def step(work: Callable[[Tables], None]) -> migrations.RunPython:
    """Going back converts nothing. It is allowed so that the app can be migrated to zero."""

    def forwards(apps: Any, schema_editor: Any) -> None:
        work(lambda name: apps.get_model("mastery_app", name).objects.using(schema_editor.connection.alias))

    return migrations.RunPython(forwards, migrations.RunPython.noop)


def raw(field: str) -> Any:
    """An `InstantField` in microseconds. As a naive datetime it would be ambiguous when the clocks go back."""
    return ExpressionWrapper(F(field), output_field=BigIntegerField())


def batched(values: Iterable[Any]) -> Iterator[list[Any]]:
    iterator = iter(values)
    while batch := list(islice(iterator, BATCH)):
        yield batch


def insert(table: Any, rows: Iterable[dict[str, Any]]) -> None:
    for batch in batched(rows):
        table.bulk_create(table.model(**row) for row in batch)


def delete(table: Any, ids: Iterable[int]) -> None:
    for batch in batched(ids):
        table.filter(pk__in=batch).delete()


def as_named(ids: Iterable[int]) -> str:
    return ",".join(map(str, sorted(ids)))
