"""Bring stored progress in line with the logs in short steps, after a change has been committed.

The change marks the learners as `behind`, and leaves a `Refold` that says on which components. Whoever meets
such a learner folds them, and whoever reads a whole class first calls `finish`. So nobody sees a change
half done, and anybody can complete the work of a process that was killed.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from django.db import transaction
from django.db.models import F, QuerySet

from mastery_app.core.errors import MasteryError
from mastery_app.core.training import as_named, named_ids
from mastery_app.models import Answer, Component, Course, Impact, Learner, PendingCall, Refold
from mastery_app.progress import log, replay, tallies
from mastery_app.progress.replay import Replayed
from mastery_app.rules import backends
from mastery_app.storage import bulk, handlers, locks, pending, steps

logger = logging.getLogger(__name__)

FEW_LEARNERS = 200
_ANSWERS_PER_GROUP = 250_000  # read and folded together, with no lock held

T = TypeVar("T")


def begin(
    course: Course,
    components: Collection[int],
    learners: Iterable[int] | None = None,
    *,
    impact: Impact | None = None,
    notify: bool = True,
    earlier_rules: Mapping[int, str] | None = None,
) -> None:
    """Hold the locks of the course and of these learners, or of all. Raises if a rule there cannot run."""
    if not (found := replay.components_of(course, components)):
        if impact:
            tallies.close(impact)
        return
    backends.rules_for(component.rule_digest for component in found)
    rules = {str(pk): digest for pk, digest in (earlier_rules or {}).items()}
    alike = Refold.objects.filter(course=course, impact=impact, notify=notify)
    refold = alike.first() or Refold(course=course, impact=impact, notify=notify)
    refold.components = as_named(named_ids(refold.components) | {component.pk for component in found})
    refold.earlier_rules = rules | refold.earlier_rules
    refold.save()
    if learners is None:
        Learner.objects.filter(course=course).update(behind=True)
    for batch in bulk.batched(learners or (), bulk.IDS_PER_QUERY):
        Learner.objects.filter(pk__in=batch, behind=False).update(behind=True)


def finish_if_short(course: Course) -> bool:
    """In the transaction that called `begin`, so that a change to an ordinary class is all or nothing."""
    if not Refold.objects.filter(course=course).exists():
        return True
    if is_short := are_few(_behind(course)):
        _finish_holding_locks(course)
    return is_short


def are_few(learners: Collection[int]) -> bool:
    """Whether one step is enough for all their answers."""
    answers = Answer.everything.filter(learner__in=learners)
    return len(learners) <= FEW_LEARNERS and not answers[steps.FEW_ROWS :].exists()


def finish(course: Course) -> None:
    """Inside a transaction this cannot take steps, and locks the whole course if anything is left to do."""
    if not (refolds := list(Refold.objects.filter(course=course).values_list("pk", flat=True))):
        return
    if locks.in_transaction():
        locks.lock_whole_course(course)
        _finish_holding_locks(course)
        return
    left = _behind(course)
    for _attempt in range(2):
        left = _in_groups(course, left, is_locked=False)
    for learner in left:  # in some slow transaction, for which we wait holding nothing else
        steps.step(partial(_lock_and_fold, course, learner))
    steps.step(partial(_close, course, refolds))


def finish_for_reading(courses: Iterable[Course]) -> None:
    """A rule that fails is no reason to refuse a page, or the change that replaces it."""
    if not isinstance(courses, QuerySet):
        courses = Course.objects.filter(pk__in=[course.pk for course in courses])
    for course in courses.filter(pk__in=Refold.objects.values("course")).order_by("pk"):
        try:
            with transaction.atomic() if locks.in_transaction() else nullcontext():
                finish(course)
        except MasteryError:
            logger.exception("Could not bring progress up to date in course %r.", course.key)


def finish_in_background(course: Course) -> None:
    """Once the open transaction commits. For a learner's request, which cannot wait."""
    call = PendingCall(handler=handlers.name_of(_finish_pending), payload={}, course_key=course.key)
    call.save()
    transaction.on_commit(partial(pending.run_soon, call))


@handlers.named("refold")
def _finish_pending(call: PendingCall) -> None:
    finish_for_reading(Course.objects.filter(key=call.course_key))
    locks.retrying(pending.claim, call)


def exclusively(courses: QuerySet[Course], work: Callable[[], T]) -> T:
    """Run `work` in one step that holds all the locks of these courses, in which nobody is behind."""

    def attempt(is_last: bool) -> list[T]:
        locks.lock_whole_courses(courses)
        if unfinished := list(courses.filter(pk__in=Refold.objects.values("course"))):
            if not is_last:
                return []
            finish_for_reading(unfinished)
        return [work()]

    done = [] if locks.in_transaction() else steps.step(partial(attempt, False))
    if not (done or locks.in_transaction()):
        finish_for_reading(courses.all())
    return (done or steps.step(partial(attempt, True)))[0]


def catch_up(learner_id: int) -> None:
    """Hold the learner's lock. Under a rule that fails they stay behind, and may still answer elsewhere."""
    if learner := Learner.objects.filter(pk=learner_id, behind=True).select_related("course").first():
        try:
            _in_groups(learner.course, [learner_id], is_locked=True)
        except MasteryError:
            logger.exception("Could not bring progress up to date in course %r.", learner.course.key)


def lock_and_catch_up(learners: QuerySet[Learner]) -> None:
    locks.lock_learners(learners)
    for behind in learners.filter(behind=True).values_list("pk", flat=True):
        catch_up(behind)


def _lock_and_fold(course: Course, learner_id: int) -> None:
    locks.lock_learners(Learner.objects.filter(pk=learner_id))
    _in_groups(course, [learner_id], is_locked=True)


def _behind(course: Course) -> list[int]:
    return list(
        Learner.objects.filter(course=course, behind=True).order_by("pk").values_list("pk", flat=True)
    )


def _finish_holding_locks(course: Course) -> None:
    ids = _behind(course)
    for batch in bulk.batched(ids, bulk.IDS_PER_QUERY):
        locks.lock_learners(Learner.objects.filter(pk__in=batch))
    _in_groups(course, _behind(course), is_locked=True)
    _close(course)


def _close(course: Course, done: Collection[int] = ()) -> None:
    """Everybody has been folded for those `done`, though a backfill may have put some behind again."""
    locks.lock_course(course)
    refolds = Refold.objects.filter(course=course)
    if Learner.objects.filter(course=course, behind=True).exists():
        refolds = refolds.filter(pk__in=done).exclude(impact=None)  # the others can grow
    for impact in Impact.objects.filter(pk__in=refolds.values("impact")):
        tallies.close(impact)
    refolds.delete()


@dataclass(frozen=True)
class _Due:
    """All that is outstanding in a course. Only a change to mend a failing rule meets an earlier impact."""

    components: list[Component]
    impact: Impact | None
    notify: bool
    earlier_rules: dict[int, str]

    @classmethod
    def of(cls, course: Course) -> "_Due":
        newest_first = list(Refold.objects.filter(course=course).select_related("impact").order_by("-pk"))
        return cls(
            replay.components_of(course, {pk for r in newest_first for pk in named_ids(r.components)}),
            next((refold.impact for refold in newest_first if refold.impact), None),
            any(refold.notify for refold in newest_first),
            {int(pk): digest for refold in newest_first for pk, digest in refold.earlier_rules.items()},
        )


def _in_groups(course: Course, ids: Sequence[int], *, is_locked: bool) -> list[int]:
    """Fold, and store the result for those whose version shows that it still holds. Returns the others."""
    left: list[int] = []
    pace, size = steps.Pace(100, bulk.IDS_PER_QUERY), FEW_LEARNERS
    while ids:
        group, ids = ids[:size], ids[size:]
        versions = dict(Learner.objects.filter(pk__in=group, behind=True).values_list("pk", "version"))
        if not (group := sorted(versions)):
            continue
        due = _Due.of(course)  # after the versions, which any later change raises
        change_id = due.impact.action_id if due.impact else None
        results = [
            replay.work_out(batch, group, notify=due.notify, change_id=change_id)
            for batch in log.batches(due.components, group)
        ]
        if is_locked:
            _store(course, due, results, group)
        for share in () if is_locked else pace.shares(group):
            left += pace.step(
                partial(_store_unchanged, course, due, results, {pk: versions[pk] for pk in share})
            )
        answers = max((result.answers for result in results), default=0)
        size = max(1, min(bulk.IDS_PER_QUERY, len(group) * _ANSWERS_PER_GROUP // (answers + 1)))
    return left


def _store_unchanged(
    course: Course, due: _Due, results: list[Replayed], versions: dict[int, int]
) -> list[int]:
    locked = locks.lock_free_learners(Learner.objects.filter(pk__in=versions))
    if unchanged := [pk for pk, version in locked.items() if version == versions[pk]]:
        _store(course, due, results, unchanged)
    return sorted(versions.keys() - unchanged)


def _store(course: Course, due: _Due, results: list[Replayed], learners: Sequence[int]) -> None:
    Learner.objects.filter(pk__in=learners).update(behind=False, version=F("version") + 1)
    shift = replay.Shift()
    for result in results:
        shift.extend(result.store(learners, due.earlier_rules))
    if due.impact:
        tallies.add(due.impact, course, shift)
