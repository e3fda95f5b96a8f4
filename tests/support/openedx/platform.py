import json
from contextlib import contextmanager

from django.apps import AppConfig, apps
from django.dispatch import Signal
from django.utils import timezone
from edx_django_utils.plugins import connect_plugin_receivers
from opaque_keys.edx.keys import CourseKey

STANDS_FOR = [
    "lms.djangoapps.grades.signals.signals",
    "lms.djangoapps.courseware.access",
    "common.djangoapps.track.event_transaction_utils",
]
PROBLEM_WEIGHTED_SCORE_CHANGED, SCORE_PUBLISHED = Signal(), Signal()
NOBODY = object()
transaction_type = username = None
log = []


@contextmanager
def request(cause, by):
    global transaction_type, username
    transaction_type, username = cause and f"edx.grades.problem.{cause}", "" if by is NOBODY else by
    yield
    transaction_type = None


def track(event_type, event, user, location, name=None):
    context = {"course_id": str(location.course_key), "user_id": user.pk if username else None}
    line = {"username": username, "event_source": "server", "event_type": event_type, "event": event}
    line |= {"time": timezone.now().isoformat(), "context": context | {"module": {"display_name": name}}}
    log.append(json.dumps(line, default=str))


def publish_grade(block, user, event):
    grade = {"raw_earned": event["value"], "raw_possible": event["max_value"]}
    more = {name: event.get(name) for name in ("only_if_higher", "score_deleted", "grader_response")}
    change_score(user, block.location, *grade.values())
    SCORE_PUBLISHED.send(sender=None, block=block, user=user, **grade, **more)


def change_score(user, location, earned, possible, **more):
    grade = {"weighted_earned": earned, "weighted_possible": possible, "course_id": str(location.course_key)}
    PROBLEM_WEIGHTED_SCORE_CHANGED.send(
        sender=None, user_id=user.pk, usage_id=str(location), modified=timezone.now(), **grade, **more
    )
    if transaction_type is None:
        whose = {"user_id": str(user.pk), "problem_id": str(location)}
        track("edx.grades.problem.submitted", grade | whose, user, location)


def get_event_transaction_type():
    return transaction_type


def has_access(user, action, course_key):
    assert isinstance(course_key, CourseKey)
    roles = apps.get_model("student.CourseAccessRole").objects.filter(user=user, course_id=course_key)
    return roles.filter(role__in=[action, "instructor"]).exists()


class Initialisation(AppConfig):
    name = "tests.support.openedx"

    def ready(self):
        connect_plugin_receivers("lms.djangoapp")
