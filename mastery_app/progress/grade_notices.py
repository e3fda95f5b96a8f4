"""Send `grade_changed` until the host has everybody's latest grade.

Whatever may change a grade adds a notice in its own transaction, and delivery follows the commit. Senders
take no lock and wait for no other. Each adds its own notice before it calls the receivers, and reads the
grade again afterwards. So whoever delivers last delivers the latest grade, or leaves a notice for the next.
"""

import logging
import math
import os
import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, partial
from typing import Any

from django.contrib.auth import get_user_model
from django.db import connections, transaction
from django.db.models import Exists, Q, QuerySet
from django.utils import timezone

from mastery_app import signals
from mastery_app.catalog.privacy import Names, naming, sides
from mastery_app.core.practice import Pair
from mastery_app.models import Course, GradeNotice, Learner, Progress, Weight
from mastery_app.progress.grading import Grade, Grading
from mastery_app.storage import bulk, locks, primary, steps

logger = logging.getLogger(__name__)

State = GradeNotice.State

PATIENCE = 2.0  # seconds for which a caller delivers, before a thread takes over
LEASE = timedelta(hours=1)  # after which a sender that has not finished is taken for dead
_PEOPLE_PER_BATCH = 200

EVERYBODY: Names = (None, None)
# A hidden grade stays open, because only asking the host can tell when it no longer is.
OPEN = ~Q(state=State.SENT) | Q(hidden=True)


@dataclass
class Delivery:
    """How many grades went to the receivers without an error, and how many with one."""

    sent: int = 0
    failed: int = 0


def is_heard() -> bool:
    return signals.grade_changed.has_listeners(Progress)


def after_mastery(course_id: int, moved: Collection[Pair]) -> None:
    """In the transaction that stores these gains and losses, which holds the learners' locks."""
    if not (moved and is_heard()):
        return
    people: set[Names] = set()
    for batch in bulk.batched(moved, bulk.PAIRS_PER_QUERY):
        components, learners = map(set, zip(*batch, strict=True))
        graded = Exists(Weight.objects.filter(component__in=components))
        people.update(Learner.everything.filter(graded, pk__in=learners).values_list("user", "outside_id"))
    if people := people - {EVERYBODY}:  # a deleted course's learners have no names
        request(course_id, people)


def after_change(course: Course) -> None:
    """For whatever may alter any grade, or whose it is."""
    if is_heard() and (course.weights.exists() or GradeNotice.objects.filter(course=course).exists()):
        request(course.pk, [EVERYBODY])


def doubt(course: Course) -> None:
    """Have every grade sent again, changed or not."""
    GradeNotice.objects.filter(course=course, state=State.SENT).update(state=State.AGAIN)


def request(course_id: int, people: Collection[Names], state: str = State.DUE) -> None:
    notices = (
        GradeNotice(course_id=course_id, user_id=user, outside_id=name, state=state) for user, name in people
    )
    GradeNotice.objects.bulk_create(notices, batch_size=_PEOPLE_PER_BATCH)
    transaction.on_commit(partial(_send_soon, course_id, people))


class _Backlog(ThreadPoolExecutor):
    """Not the thread of the pending calls, where answers would wait for a slow gradebook."""

    newest: Future[None] | None = None


@cache
def _backlog(process: int) -> _Backlog:
    return _Backlog(1, "mastery-grades")


def _send_soon(course_id: int, people: Collection[Names]) -> None:
    backlog = _backlog(os.getpid())
    is_behind = len(people) > 1 and backlog.newest and not backlog.newest.done()
    if _attempt(course_id, people, 0 if is_behind else PATIENCE):
        return
    with suppress(RuntimeError):  # the process is ending, and the notices stay
        backlog.newest = backlog.submit(_send_in_thread, course_id, people)


def _send_in_thread(course_id: int, people: Collection[Names]) -> None:
    _attempt(course_id, people, math.inf)
    connections.close_all()


def _attempt(course_id: int, people: Collection[Names], seconds: float) -> bool:
    """False if time ran out. The change has committed, so no error may reach whoever made it."""
    try:
        return _Sender(course_id, Delivery()).run(people, time.monotonic() + seconds)
    except Exception:
        logger.exception("Could not send grades. They stay due.")
        return True


def send(course: Course, *, compare_all: bool) -> Delivery:
    """Outside a transaction. It sends what is open and, with `compare_all`, any grade that differs."""
    delivery = Delivery()
    if is_heard():
        still_open = GradeNotice.objects.filter(OPEN, course=course).values_list("user", "outside_id")
        _Sender(course.pk, delivery).run([EVERYBODY] if compare_all else set(still_open), math.inf)
    return delivery


def _is_told(notice: GradeNotice) -> bool:
    return notice.state != State.DUE


@dataclass
class _Case:
    """One person, with the notices that they had before their grade was read."""

    notices: list[GradeNotice]
    grade: Grade
    is_gone: bool  # no learner has these names any more
    is_renamed: bool = False  # the host knows one of these names from an earlier notice
    has_failed: bool = False

    @property
    def told(self) -> list[GradeNotice]:
        return list(filter(_is_told, self.notices))

    @property
    def has_name(self) -> bool:
        return (self.grade.user_id, self.grade.learner) != EVERYBODY

    @property
    def may_differ(self) -> bool:
        """Whether the host may hold another fraction."""
        if not self.told:
            return not self.is_gone and (self.is_renamed or self.grade.fraction is not None)
        return any(n.state != State.SENT or n.fraction != self.grade.fraction for n in self.told)

    @property
    def is_worth_keeping(self) -> bool:
        return self.has_failed or self.grade.hidden or not (self.is_gone or self.grade.fraction is None)


@dataclass
class _Sender:
    course_id: int
    delivery: Delivery

    @property
    def _notices(self) -> QuerySet[GradeNotice]:
        return GradeNotice.objects.filter(course=self.course_id)

    @property
    def _learners(self) -> QuerySet[Learner]:
        return Learner.objects.filter(course=self.course_id)

    @primary.reading()
    def run(self, people: Collection[Names], deadline: float) -> bool:
        """False if it had to stop at the deadline."""
        wide: list[int] = []
        if EVERYBODY in people:
            wide = list(self._notices.filter(user=None, outside_id=None).values_list("pk", flat=True))
            people = [
                *self._learners.order_by("pk").values_list("user", "outside_id"),
                *self._notices.values_list("user", "outside_id"),
            ]
        # A slow receiver makes the batches small, which keeps them fresh and the deadline near.
        pace = steps.Pace(2, _PEOPLE_PER_BATCH)
        for share in pace.shares([names for names in dict.fromkeys(people) if names != EVERYBODY]):
            while share:
                if time.monotonic() >= deadline:
                    return False
                share = self._round(share)
        if wide:
            locks.retrying(self._delete, wide)
        return True

    def _round(self, people: Sequence[Names]) -> list[Names]:
        """Returns those whose grade has changed meanwhile."""
        notices = list(self._notices.filter(naming(people)))  # first, or we might settle a later change
        if not (course := Course.objects.filter(pk=self.course_id).first()):
            return []
        grading = Grading(course)
        cases = self._cases(grading, people, notices)
        news, batch = self._news(grading, cases), secrets.randbits(63)
        if news:
            locks.retrying(self._begin, news, batch)
        for case in news.values():
            case.has_failed = case.has_failed or not _deliver(case.grade)
            self.delivery.failed += case.has_failed
            self.delivery.sent += not case.has_failed
        moved = self._moved(news) if news else []
        if news or any(case.is_gone or case.told != case.notices for case in cases.values()):
            locks.retrying(self._end, cases, news, moved, batch)
        return moved

    def _cases(
        self, grading: Grading, people: Sequence[Names], notices: list[GradeNotice]
    ) -> dict[Names, _Case]:
        own = defaultdict(list)
        for notice in notices:
            own[notice.user_id, notice.outside_id].append(notice)
        users, outside_ids = sides((told.user_id, told.outside_id) for told in filter(_is_told, notices))
        return {
            names: _Case(own[names], grade, is_gone, names[0] in users or names[1] in outside_ids)
            for names, (grade, is_gone) in self._read(grading, [*people, *own]).items()
        }

    def _read(self, grading: Grading, people: Sequence[Names]) -> dict[Names, tuple[Grade, bool]]:
        """Theirs, and those of the learners who now have one of their names."""
        rows = self._learners.filter(naming(people)).values_list("pk", "user", "outside_id")
        learners = {pk: (user, outside_id) for pk, user, outside_id in rows}
        fractions, key = grading.fractions(learners), grading.course.key
        found = {names: (Grade(key, *names, fractions[pk]), False) for pk, names in learners.items()}
        users, outside_ids = sides(found)
        for user, outside_id in people:
            left = None if user in users else user, None if outside_id in outside_ids else outside_id
            found.setdefault((user, outside_id), (Grade(key, *left, grading.fraction(())), True))
        return found

    def _news(self, grading: Grading, cases: dict[Names, _Case]) -> dict[Names, _Case]:
        """Those to send, after asking the host which of them are hidden."""
        asked = {
            names: case
            for names, case in cases.items()
            if case.has_name and (case.may_differ or any(told.hidden for told in case.told))
        }
        users = get_user_model()._base_manager.in_bulk({c.grade.user_id for c in asked.values()} - {None})
        for case in asked.values():
            try:
                hidden = grading.is_hidden_from(users.get(case.grade.user_id))
            except Exception:
                logger.exception("Could not ask the host whether a grade is hidden.")
                hidden = case.has_failed = True
            case.grade = replace(case.grade, hidden=hidden)
        return {
            names: case
            for names, case in asked.items()
            if case.may_differ or any(told.hidden != case.grade.hidden for told in case.told)
        }

    def _begin(self, news: dict[Names, _Case], batch: int) -> None:
        shared: dict[str, Any] = {"course_id": self.course_id, "state": State.SENDING, "batch": batch}
        GradeNotice.objects.bulk_create(
            GradeNotice(
                user_id=user,
                outside_id=name,
                fraction=case.grade.fraction,
                hidden=case.grade.hidden,
                **shared,
            )
            for (user, name), case in news.items()
        )

    def _moved(self, news: dict[Names, _Case]) -> list[Names]:
        course = Course.objects.filter(pk=self.course_id).first()
        now = self._read(Grading(course), list(news)) if course else {}
        sent = {names: replace(case.grade, hidden=False) for names, case in news.items()}
        return [names for names in news if names in now and now[names][0] != sent[names]]

    def _end(
        self, cases: dict[Names, _Case], news: dict[Names, _Case], moved: list[Names], batch: int
    ) -> None:
        """Our own notices replace those that we had seen, but for those of a sender who may be at work."""
        living_since = timezone.now() - LEASE
        spent = [
            notice.pk
            for names, case in cases.items()
            for notice in case.notices
            if (names in news or not case.is_worth_keeping or notice.state == State.DUE)
            and not (notice.state == State.SENDING and notice.at > living_since)
        ]
        own = self._notices.filter(naming(news), batch=batch)
        own.update(state=State.SENT)
        if special := {n: c for n, c in news.items() if n in moved or c.has_failed or not c.is_worth_keeping}:
            ids = {(user, name): pk for pk, user, name in own.values_list("pk", "user", "outside_id")}
            for names in special.keys() & ids.keys():
                if names in moved or special[names].has_failed:
                    own.filter(pk=ids[names]).update(state=State.AGAIN if names in moved else State.FAILED)
                else:
                    spent.append(ids[names])
        self._delete(spent)

    def _delete(self, ids: list[int]) -> None:
        for some in bulk.batched(sorted(ids), bulk.IDS_PER_QUERY):
            bulk.delete(GradeNotice.objects.filter(pk__in=some))


def _deliver(grade: Grade) -> bool:
    """Django logs each receiver's error."""
    results = signals.grade_changed.send_robust(sender=Progress, grade=grade)
    return not any(isinstance(result, Exception) for _receiver, result in results)
