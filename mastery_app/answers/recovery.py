"""Find the answers of requests that died between the host's commit and our hook.

Such a request leaves only the host's row. Each night looks at what is new since the last, so that neither
a history that nobody asked to backfill nor a deleted course comes in by this way.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.db import DatabaseError
from django.db.models import Min

from mastery_app.adapters import Adapter
from mastery_app.answers import backfill, hook_calls, reconciling
from mastery_app.core.times import DAY, SECOND
from mastery_app.inputs import GradedAnswer
from mastery_app.models import Answer, Course, Lookout
from mastery_app.models.fields import now_microseconds, to_microseconds
from mastery_app.storage import bulk, locks

# So many rows from before the last night are read again, because a host may grade a row in place.
EARLIER_ROWS = 100_000
_SLACK = 3600 * SECOND  # between an answer's time and its commit


def run(adapter: Adapter) -> int:
    """Returns the number of rows that it handed to the adapter's hook again."""
    history: Any = backfill.history_of(adapter) if adapter.model else None
    if not backfill.is_table(adapter, history):
        return 0
    started, recovered = now_microseconds(), 0
    marks = Lookout.objects.filter(adapter=adapter.name).values_list("checked_at", "last_row")
    since, last_row = next(bulk.raw_rows(marks), None) or (_first_night(adapter, started), None)
    newest = history.order_by("pk").values_list("pk", flat=True).last()
    is_numbered = isinstance(newest, int)
    if is_numbered:
        history = history.filter(pk__gt=(newest if last_row is None else last_row) - EARLIER_ROWS)
    for page in backfill.by_key(history, None):
        for pk, answer, is_lacking in _compared(adapter, page, since):
            if is_numbered and last_row is None and not is_lacking:
                last_row = pk  # the hook was at work from this row on
            is_new = _time(answer) is not None or (is_numbered and last_row is not None and pk > last_row)
            if is_lacking and is_new:
                hook_calls.handle_stored(adapter, pk, (), history.db)
                recovered += 1
    mark = {"checked_at": started - _SLACK, "last_row": newest if is_numbered else 0}

    def note() -> None:
        Lookout.objects.filter(adapter=adapter.name).delete()
        Lookout.objects.create(adapter=adapter.name, **mark)

    locks.retrying(note)
    return recovered


def _first_night(adapter: Adapter, now: int) -> int:
    """Since the adapter's first answer, but for no more than two days."""
    first = Answer.objects.filter(origin=adapter.origin).aggregate(first=Min("graded_at"))["first"]
    return max(to_microseconds(first), now - 2 * DAY) if first else now


def _time(answer: GradedAnswer) -> int | None:
    return answer.at if answer.graded_at is None else answer.graded_at


def _compared(adapter: Adapter, page: list[Any], since: int) -> Iterator[tuple[Any, GradedAnswer, bool]]:
    """In order, each row with answers that may be new: one of them, and whether the log lacks it."""
    given = {row.pk: _answers(adapter, row) for row in page}
    by_course = defaultdict(list)
    for answer in chain.from_iterable(given.values()):
        by_course[answer.course].append(answer)
    is_lacking: dict[GradedAnswer, bool] = {}
    for key, answers in by_course.items():
        for (opened_at,) in bulk.raw_rows(Course.objects.filter(key=key).values_list("opened_at")):
            earliest = max(since, opened_at - _SLACK)  # a deleted course may have had the same key
            recent = [answer for answer in answers if (_time(answer) or earliest) >= earliest]
            is_lacking |= dict.fromkeys(recent, False) | dict.fromkeys(reconciling.lacking(key, recent), True)
    for pk, answers in given.items():
        if recent := [answer for answer in answers if answer in is_lacking]:
            answer = max(recent, key=is_lacking.__getitem__)
            yield pk, answer, is_lacking[answer]


def _answers(adapter: Adapter, row: Any) -> list[GradedAnswer]:
    """A row that the adapter cannot read was reported when it was saved."""
    try:
        return [change for change in adapter.changes(row) if isinstance(change, GradedAnswer)]
    except DatabaseError:
        raise
    except Exception:
        return []
