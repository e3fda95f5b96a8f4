"""Give everyone on the host's roster a learner, so that reports show those who have not started."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Exists, OuterRef

from mastery_app import catalog
from mastery_app.catalog import privacy
from mastery_app.host import get_host
from mastery_app.models import Course, Learner
from mastery_app.storage import bulk, locks, primary, steps


@primary.reading()
def admit(course: Course) -> None:
    """Call it before reading about a whole class. It takes one query, and no lock, unless somebody is new."""
    if (roster := get_host().roster(course)) is None:
        return
    has_record = Exists(Learner.objects.filter(course=course, user=OuterRef("pk")))
    newcomers = get_user_model()._base_manager.filter(~has_record, pk__in=roster)
    users = list(newcomers.order_by("pk").values_list("pk", flat=True))
    pace = steps.Pace(bulk.IDS_PER_QUERY, bulk.IDS_PER_QUERY)
    for share in pace.shares(_not_erased(course, users)):
        pace.step(partial(_add, course, share))


def _not_erased(course: Course, users: Sequence[Any]) -> list[Any]:
    """Only a new answer brings back someone who was erased."""
    erased = privacy.erasures(course.key, [(user, None) for user in users])
    return [user for user in users if (user, None) not in erased]


def _add(course: Course, users: Sequence[Any]) -> None:
    if locks.lock_courses(Course.objects.filter(pk=course.pk)):
        still_there = get_user_model()._base_manager.filter(pk__in=_not_erased(course, users))
        catalog.ensure_user_learners(course, still_there.order_by("pk").values_list("pk", flat=True))
