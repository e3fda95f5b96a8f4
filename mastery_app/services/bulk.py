"""Many rows in and out of the database, without a model instance for each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import BigIntegerField, Model, QuerySet, Value
from django.db.models.functions import Coalesce
from numpy.typing import DTypeLike, NDArray

from mastery_app.core.arrays import NO_TIME

IDS_PER_QUERY = 900  # older SQLite takes at most 999 values in one statement
_ROWS_PER_CALL = 10_000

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


def raw_rows(rows: QuerySet[Any, Any]) -> Iterator[tuple[Any, ...]]:
    """The rows of a `values_list` as the driver gives them: times stay integers, booleans may be 0 or 1."""
    try:
        sql, params = rows.query.get_compiler(connection=connection).as_sql()
    except EmptyResultSet:
        return
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        while chunk := cursor.fetchmany(_ROWS_PER_CALL):
            yield from chunk


def read_columns(rows: QuerySet[Any], columns: Mapping[str, DTypeLike]) -> dict[str, NDArray[Any]]:
    """One array per field or annotation. A null is NaN in a float column, and fails in an integer one."""
    table = np.fromiter(raw_rows(rows.values_list(*columns)), dtype=list(columns.items()))
    return {name: np.ascontiguousarray(table[name]) for name in columns}


def target(model: type[Model], fields: Sequence[str]) -> str:
    """A table with a list of its columns, as INSERT and COPY want it."""
    quote = connection.ops.quote_name
    columns = (quote(model._meta.get_field(name).column) for name in fields)  # type: ignore[union-attr, arg-type]
    return f"{quote(model._meta.db_table)} ({', '.join(columns)})"


def insert_rows(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert plain Python values, in order. Django's defaults do not apply, so name every non-null field."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql" and hasattr(cursor.cursor, "copy"):
            with (
                connection.wrap_database_errors,
                cursor.copy(f"COPY {target(model, fields)} FROM STDIN") as copy,
            ):
                for row in rows:
                    copy.write_row(row)
            return
        sql = f"INSERT INTO {target(model, fields)} VALUES ({', '.join(['%s'] * len(fields))})"
        for batch in batched(rows, _ROWS_PER_CALL):
            cursor.executemany(sql, batch)
