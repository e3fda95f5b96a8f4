"""A term on the stand-in platform. It runs in a process of its own, and reports what it saw."""

from datetime import UTC, datetime, timedelta
from itertools import count
from unittest import mock

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client
from django.urls import reverse
from opaque_keys.edx.keys import CourseKey

from mastery_app import api, host
from mastery_app.answers import recording
from mastery_app.catalog import roster
from mastery_app.models import Answer, Course, Item, Learner, PendingCall
from mastery_app.storage import pending
from tests.support.openedx import platform
from tests.support.openedx.course_groups.models import CourseUserGroup
from tests.support.openedx.student.models import CourseAccessRole, CourseEnrollment
from tests.support.stored import attempts, counted

COURSE = "course-v1:Org+Alg+2026"
_hours = count()


def problem(name):
    """A kind of block whose grade is its attempt's result."""
    return f"block-v1:Org+Alg+2026+type@drag-and-drop-v2+block@{name}"


def send(user, name, earned, possible, cause=None, **more):
    platform.transaction_type = cause and f"edx.grades.problem.{cause}"
    with transaction.atomic():
        platform.PROBLEM_WEIGHTED_SCORE_CHANGED.send(
            sender=None,
            user_id=user.pk,
            course_id=COURSE,
            usage_id=problem(name),
            weighted_earned=earned,
            weighted_possible=possible,
            modified=datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=next(_hours)),
            score_db_table="csm",
            **more,
        )
    platform.transaction_type = None
    return [[item.rpartition("@")[2], score] for item, score in counted(user)]


def scores(ann):
    api.set_item(course=COURSE, item=problem("p2"), components=["sums"])
    send(ann, "p1", 0, 2)
    send(ann, "p2", 3, 2, "submitted")
    seen = {"answered": send(ann, "p1", 1, 2, only_if_higher=None, score_deleted=False)}
    seen["no points"] = send(ann, "p3", 0, 0)
    seen["rescored"] = send(ann, "p1", 2, 2, "rescored")
    with mock.patch.object(recording, "submit", side_effect=RuntimeError):
        send(ann, "p1", 1, 4, "score_overridden")
    pending.retry(PendingCall.objects.all())
    seen["overridden on the second try"] = send(ann, "p3", 0, 0)
    seen["reset"] = send(ann, "p1", 0, 2, "state_deleted", score_deleted=True)
    seen["after the reset"] = send(ann, "p1", 2, 2)
    return seen | {"attempts": attempts(ann, COURSE), "pending": PendingCall.objects.count()}


def status(user, app):
    (client := Client()).force_login(user)
    return client.get(reverse(f"{app}:course_report", kwargs={"course": COURSE})).status_code


def people(ann, gone, staff, admin, idle):
    key = CourseKey.from_string(COURSE)
    for user in (ann, gone, staff):
        CourseEnrollment.objects.create(user=user, course_id=key, is_active=user != gone)
        api.enrol(user=user, course=COURSE)
    CourseEnrollment.objects.create(user=idle, course_id=key)
    CourseAccessRole.objects.create(user=staff, course_id=key, role="staff")
    CourseAccessRole.objects.create(user=admin, course_id=key, role="instructor")
    CourseUserGroup.objects.create(name="Evening", course_id=key, group_type="cohort").users.add(ann, gone)
    api.add_instructor(user=staff, course="from a file")
    course, site = Course.objects.get(key=COURSE), host.get_host()
    roster.admit(course)
    answer = Answer(learner=Learner(user=ann), item=Item(key="block-v1:Org+Alg+2026+type@problem+block@p"))
    return {
        "links": [site.item_url(course, answer.item.key), site.response_url(course, answer)],
        "no link": site.item_url(course, "from a file"),
        "enrolled": sorted(map(str, site.enrolled(course))),
        "cohorts": {name: list(map(str, group)) for name, group in site.cohorts(course).items()},
        "taught": [sorted(c.key for c in host.courses_taught(user)) for user in (ann, staff)],
        "may change rules": [host.may_change_rules(user, course) for user in (staff, admin)],
        "keys": [site.may_use_key(admin, course, key) for key in (COURSE, "course-v1:Org+Geo+1", "notes")],
        "pages": [status(user, app) for user in (ann, staff) for app in ("mastery_app", "course_metrics")],
    }


def run():
    users = [User.objects.create_user(name) for name in ("ann", "gone", "staff", "admin", "idle")]
    return {"scores": scores(users[0]), "people": people(*users), "settings": sorted(settings.MASTERY)}
