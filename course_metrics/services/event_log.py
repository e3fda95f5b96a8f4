"""Append to the event log. Signing in comes through here, so it must not import numpy."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models.constants import OnConflict

from course_metrics.models import Event

FIELDS = ("learner", "key", "at", "type", "tab", "slide", "unit", "position", "seek_to", "origin")
_ROWS_PER_STATEMENT = 99  # the oldest SQLite takes 999 values


def append(rows: Sequence[Sequence[Any]]) -> int:
    """Add rows of `FIELDS` in order, but for those whose key the learner has. Returns how many were new."""
    ops, fields = connection.ops, [Event._meta.get_field(name) for name in FIELDS]
    columns = ", ".join(ops.quote_name(field.column) for field in fields)  # type: ignore[union-attr, arg-type]
    start = f"{ops.insert_statement(on_conflict=OnConflict.IGNORE)} {Event._meta.db_table} ({columns}) VALUES"
    end = ops.on_conflict_suffix_sql(fields, OnConflict.IGNORE, [], [])
    row_marks = f"({', '.join(['%s'] * len(FIELDS))})"
    added = 0
    with connection.cursor() as cursor:
        for first in range(0, len(rows), _ROWS_PER_STATEMENT):
            batch = rows[first : first + _ROWS_PER_STATEMENT]
            values = [value for row in batch for value in row]
            cursor.execute(f"{start} {', '.join([row_marks] * len(batch))} {end}", values)
            added += cursor.rowcount
    return added
