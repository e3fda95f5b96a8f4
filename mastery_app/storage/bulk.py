"""Many rows in and out of the database, without a model instance for each."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice
from typing import Any, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import CASCADE, BigIntegerField, Exists, Model, OuterRef, QuerySet, Value
from django.db.models.functions import Coalesce

from mastery_app.core.times import NO_TIME
from mastery_app.storage import django_internals

IDS_PER_QUERY = 900  # older SQLite takes at most 999 values in one statement
PAIRS_PER_QUERY = IDS_PER_QUERY // 2
_ROWS_PER_CALL = 10_000
_ROWS_PER_FETCH = 256  # so few stay in cache, and are freed before the garbage collector looks at them

T = TypeVar("T")


def batched(rows: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(rows)
    while batch := list(islice(iterator, size)):
        yield batch


def microseconds(field: str) -> Coalesce:
    """An `InstantField` as a plain integer, with NO_TIME for null."""
    return Coalesce(field, Value(NO_TIME), output_field=BigIntegerField())


@contextmanager
def reading_a_slice() -> Iterator[None]:
    """For work that reads one of many slices of a large table.

    Left alone, PostgreSQL scans the whole table for each slice, on several cores and after compiling the
    query. That grows with the square of the table, and takes the cores that other workers need.
    """
    if connection.vendor != "postgresql" or connection.in_atomic_block:
        yield
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            "SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),"
            " set_config('max_parallel_workers_per_gather', '0', true)"
        )
        yield


def forget_plans() -> None:
    """Call it before committing many rows.

    PostgreSQL then checks each one's foreign keys by a plan that it may have made while the other table was
    small enough to scan.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("DISCARD PLANS")


def raw_rows(rows: QuerySet[Any, Any]) -> Iterator[tuple[Any, ...]]:
    """The rows of a `values_list` as the driver gives them: times stay integers, booleans may be 0 or 1."""
    try:
        sql, params = django_internals.as_sql(rows)
    except EmptyResultSet:
        return
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        while chunk := cursor.fetchmany(_ROWS_PER_FETCH):
            yield from chunk


def _target(model: type[Model], fields: Sequence[str]) -> str:
    """A table with a list of its columns, as INSERT and COPY want it."""
    quote = connection.ops.quote_name
    columns = (quote(model._meta.get_field(name).column) for name in fields)  # type: ignore[union-attr, arg-type]
    return f"{quote(model._meta.db_table)} ({', '.join(columns)})"


@lru_cache(maxsize=512)
def insert_sql(
    model: Any, fields: tuple[str, ...], rows: int = 1, *, ignoring_conflicts: bool = False
) -> str:
    """An INSERT with placeholders for so many rows."""
    row = f"({', '.join(['%s'] * len(fields))})"
    start, end = django_internals.insert_keywords(ignoring_conflicts=ignoring_conflicts)
    return f"{start} {_target(model, fields)} VALUES {', '.join([row] * rows)} {end}".rstrip()


def insert_rows(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert plain Python values, in order. Django's defaults do not apply, so name every non-null field."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return
    rows = chain([first], rows)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql" and hasattr(cursor.cursor, "copy"):
            with (
                connection.wrap_database_errors,
                cursor.copy(f"COPY {_target(model, fields)} FROM STDIN") as copy,
            ):
                for row in rows:
                    copy.write_row(row)
            return
        for batch in batched(rows, _ROWS_PER_CALL):
            cursor.executemany(insert_sql(model, tuple(fields)), batch)


def insert_like(template: Model, name: str, values: Iterable[Any]) -> None:
    """Rows that differ from an unsaved one only in this field."""
    varying: Any = template._meta.get_field(name)
    fixed = [field for field in template._meta.concrete_fields if not (field.primary_key or field is varying)]
    shared = [field.get_db_prep_save(field.pre_save(template, True), connection) for field in fixed]
    rows = ((varying.get_db_prep_save(value, connection), *shared) for value in values)
    insert_rows(type(template), [field.name for field in (varying, *fixed)], rows)


def dependents(model: type[Model]) -> list[Any]:
    """The relations by which other tables point at this one, with those that have no name."""
    fields = model._meta.get_fields(include_hidden=True)
    return [field for field in fields if field.auto_created and (field.one_to_many or field.one_to_one)]


def is_pointed_at(relation: Any, **conditions: Any) -> Exists:
    """A filter for the rows that have a dependent by this relation."""
    return Exists(
        relation.related_model._base_manager.filter(**{relation.field.name: OuterRef("pk")}, **conditions)
    )


def delete(rows: QuerySet[Any]) -> int:
    """With the rows that point at them. Django's own cascade, or a host's signal, would load every one."""
    for relation in dependents(rows.model):
        if relation.on_delete is CASCADE:
            relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows}).delete()
        else:  # a host's own table, with its own wishes
            rows.filter(is_pointed_at(relation)).delete()
    return django_internals.delete_without_loading(rows)
