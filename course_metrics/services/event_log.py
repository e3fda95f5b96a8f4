"""Append to the event log."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.db import connection
from django.db.models import Q

from course_metrics.models import Event
from mastery_app.models import Hidden
from mastery_app.storage import bulk

FIELDS = ("learner", "key", "at", "type", "tab", "slide", "unit", "position", "seek_to", "origin")


def append(rows: Sequence[Sequence[Any]]) -> int:
    """Add rows of `FIELDS` in order, but for those whose key the learner has. Returns how many were new."""
    added = 0
    with connection.cursor() as cursor:
        for batch in bulk.batched(rows, bulk.IDS_PER_QUERY // len(FIELDS)):
            insert = bulk.insert_sql(Event, FIELDS, len(batch), ignoring_conflicts=True)
            cursor.execute(insert, values := [value for row in batch for value in row])
            added += cursor.rowcount
            if cursor.rowcount < len(batch) and _delete_hidden_twins(batch):
                cursor.execute(insert, values)
                added += cursor.rowcount
    return added


def _delete_hidden_twins(rows: Sequence[Sequence[Any]]) -> int:
    """An import that has the same events may yet fail, or is being undone."""
    same = reduce(or_, (Q(learner=learner, key=key) for learner, key, *_rest in rows))
    return bulk.delete(Event.everything.filter(same, origin__in=Hidden.objects.values("origin")))
