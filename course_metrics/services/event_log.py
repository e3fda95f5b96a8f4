"""Append to the event log."""

from collections.abc import Sequence
from typing import Any

from django.db import connection

from course_metrics.models import Event
from mastery_app.storage import bulk

FIELDS = ("learner", "key", "at", "type", "tab", "slide", "unit", "position", "seek_to", "origin")


def append(rows: Sequence[Sequence[Any]]) -> int:
    """Add rows of `FIELDS` in order, but for those whose key the learner has. Returns how many were new."""
    added = 0
    with connection.cursor() as cursor:
        for batch in bulk.batched(rows, bulk.IDS_PER_QUERY // len(FIELDS)):
            insert = bulk.insert_sql(Event, FIELDS, len(batch), ignoring_conflicts=True)
            cursor.execute(insert, [value for row in batch for value in row])
            added += cursor.rowcount
    return added
