"""Bring the host's gradebook up to date, with whatever must be finished first."""

import logging
from functools import partial

from django.db.models import Q, QuerySet

from mastery_app import catalog
from mastery_app.catalog import roster
from mastery_app.inputs import Person
from mastery_app.models import Course, GradeNotice, Refold, Weight
from mastery_app.progress import grade_notices, refolding
from mastery_app.progress.grade_notices import Delivery, State
from mastery_app.storage import locks

logger = logging.getLogger(__name__)


def graded_courses() -> QuerySet[Course]:
    """With those whose host has yet to hear that grading has stopped."""
    graded = Q(pk__in=Weight.objects.values("course")) | Q(pk__in=GradeNotice.objects.values("course"))
    return Course.objects.filter(graded).order_by("pk")


def send_changed(course: Course) -> Delivery:
    """Compare every grade with what the host was last told. Call it outside a transaction."""
    if not (grade_notices.is_heard() and graded_courses().filter(pk=course.pk).exists()):
        return Delivery()
    roster.admit(course)
    refolding.finish_for_reading([course])
    return grade_notices.send(course, compare_all=True)


def send_anew(course: Course) -> Delivery:
    locks.retrying(grade_notices.doubt, course)
    return send_changed(course)


def send_open(courses: QuerySet[Course]) -> None:
    """Cheap enough for every few minutes: only what has failed, was interrupted, or was hidden."""
    if not grade_notices.is_heard():
        return
    still_open = GradeNotice.objects.filter(grade_notices.OPEN).values("course")
    unfolded = Refold.objects.filter(course__in=Weight.objects.values("course")).values("course")
    for course in courses.filter(Q(pk__in=still_open) | Q(pk__in=unfolded)).order_by("pk"):
        try:
            refolding.finish_for_reading([course])
            grade_notices.send(course, compare_all=False)
        except Exception:
            logger.exception("Could not send the grades of course %r.", course.key)


def request(person: Person, *, again: bool) -> None:
    """For after the commit. A person with neither a user nor an outside id is the whole class."""
    course = catalog.existing_course(person.course)
    if not person.is_named:
        roster.admit(course)
        refolding.finish_for_reading([course])
        locks.retrying(partial(_request_all, course, again))
    elif grade_notices.is_heard() and course.weights.exists():
        people = list(catalog.find_learners(person).values_list("user", "outside_id"))
        grade_notices.request(course.pk, people, State.AGAIN if again else State.DUE)


def _request_all(course: Course, again: bool) -> None:
    locks.lock_course(course)
    if again:
        grade_notices.doubt(course)
    grade_notices.after_change(course)
