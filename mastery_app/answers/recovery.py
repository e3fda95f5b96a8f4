"""Find the answers of requests that died between the host's commit and our hook.

Such a request leaves only the host's row. Each night looks at what is new since the last, so that neither
a history that nobody asked to backfill nor what somebody has deleted here comes in by this way.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db import DatabaseError, router
from django.db.models import Min

from mastery_app.adapters import Adapter
from mastery_app.answers import backfill, hook_calls, reconciling
from mastery_app.answers.holdings import names_of
from mastery_app.catalog import privacy
from mastery_app.core.times import DAY, SECOND
from mastery_app.inputs import GradedAnswer
from mastery_app.models import Answer, Lookout
from mastery_app.models.fields import now_microseconds, to_microseconds
from mastery_app.storage import bulk, locks

# So many rows from before the last night are read again, because a host may grade a row in place.
EARLIER_ROWS = 100_000
_SLACK = 3600 * SECOND  # between an answer's time and its commit


def run(adapter: Adapter) -> int:
    """Returns the number of rows that it handed to the adapter's hook again."""
    if not (adapter.model or adapter.history):
        return 0
    started, history = now_microseconds(), backfill.history_of(adapter)
    marks = Lookout.objects.filter(adapter=adapter.name).values_list("checked_at", "last_row")
    search = _Search(adapter, *next(bulk.raw_rows(marks), None) or (_first_night(adapter, started), None))
    newest = None
    if backfill.is_table(adapter, history):
        newest = search.through_table(history)
    else:
        for page in backfill.in_turn(history):
            search.through(page, is_numbered=False)

    def note() -> None:
        Lookout.objects.filter(adapter=adapter.name).delete()
        Lookout.objects.create(adapter=adapter.name, checked_at=started - _SLACK, last_row=newest or 0)

    locks.retrying(note)
    return search.recovered


def _first_night(adapter: Adapter, now: int) -> int:
    """Since the adapter's first answer, but for no more than two days. Without one, for a day."""
    first = Answer.objects.filter(origin=adapter.origin).aggregate(first=Min("graded_at"))["first"]
    return max(to_microseconds(first), now - 2 * DAY) if first else now - DAY


@dataclass
class _Search:
    """An answer is new if its time is later than `since`, or its row's number higher than `last_row`."""

    adapter: Adapter
    since: int
    last_row: int | None
    recovered: int = 0

    def through_table(self, rows: Any) -> int | None:
        """Returns the highest number of a row, if they have numbers."""
        newest = rows.order_by("pk").values_list("pk", flat=True).last()
        if is_numbered := isinstance(newest, int):
            rows = rows.filter(pk__gt=(newest if self.last_row is None else self.last_row) - EARLIER_ROWS)
        for page in backfill.by_key(rows, None):
            self.through(page, is_numbered=is_numbered)
        return newest if is_numbered else None

    def through(self, page: list[Any], *, is_numbered: bool) -> None:
        may_be_old = is_numbered and self.last_row is None
        given = [
            (event, answers)
            for event in page
            if (
                answers := [
                    a for a in self._answers(event) if may_be_old or self._is_new(a, event, is_numbered)
                ]
            )
        ]
        lacking, deleted = self._compare(answer for _event, answers in given for answer in answers)
        for event, answers in given:
            if is_numbered and self.last_row is None and any(map(self._is_recent, set(answers) - lacking)):
                self.last_row = event.pk  # the hook was at work from this row on
            if any(
                a in lacking and a not in deleted and self._is_new(a, event, is_numbered) for a in answers
            ):
                self._hand_over(event)

    def _hand_over(self, event: Any) -> None:
        if model := self.adapter.model:  # read anew, as the row may have been graded since
            hook_calls.handle_stored(self.adapter, event.pk, (), router.db_for_write(model, instance=event))
        else:
            hook_calls.handle(self.adapter, event)
        self.recovered += 1

    def _is_recent(self, answer: GradedAnswer) -> bool:
        """Or may be."""
        return (_time(answer) or self.since) >= self.since

    def _is_new(self, answer: GradedAnswer, event: Any, is_numbered: bool) -> bool:
        if is_numbered and self.last_row is not None and event.pk > self.last_row:
            return True
        return _time(answer) is not None and self._is_recent(answer)

    def _compare(self, answers: Iterable[GradedAnswer]) -> tuple[set[GradedAnswer], set[GradedAnswer]]:
        """Those that the log lacks, and those of them that may have gone with their learner or course."""
        by_course = defaultdict(list)
        for answer in answers:
            by_course[answer.course].append(answer)
        lacking, deleted = set[GradedAnswer](), set[GradedAnswer]()
        for key, own in by_course.items():
            lacking.update(missing := reconciling.lacking(key, own))
            gone = privacy.deletions(key, set(map(names_of, missing)))
            deleted.update(a for a in missing if (_time(a) or self.since) <= gone.get(names_of(a), -1))
        return lacking, deleted

    def _answers(self, event: Any) -> list[GradedAnswer]:
        """An event that the adapter cannot read was reported when it happened."""
        try:
            return [c for c in self.adapter.changes(event) if isinstance(c, GradedAnswer) and c.key]
        except DatabaseError:
            raise
        except Exception:
            return []


def _time(answer: GradedAnswer) -> int | None:
    return answer.at if answer.graded_at is None else answer.graded_at
