from django.apps import AppConfig, apps
from django.dispatch import Signal
from edx_django_utils.plugins import connect_plugin_receivers
from opaque_keys.edx.keys import CourseKey

STANDS_FOR = [
    "lms.djangoapps.grades.signals.signals",
    "lms.djangoapps.courseware.access",
    "common.djangoapps.track.event_transaction_utils",
]
PROBLEM_WEIGHTED_SCORE_CHANGED = Signal()
transaction_type = None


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
