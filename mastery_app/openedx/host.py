"""The platform says who teaches, who is enrolled and in which cohort."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from django.apps import apps
from django.db.models import Q, QuerySet
from django.utils.module_loading import import_string
from opaque_keys import InvalidKeyError
from opaque_keys.edx.keys import CourseKey

from mastery_app.core import capa
from mastery_app.host import Host
from mastery_app.models import Answer, Course, Learner

_HAS_ACCESS = "lms.djangoapps.courseware.access.has_access"
_TEACHING_ROLES = ("instructor", "staff", "limited_staff")


def _key(course: Course) -> CourseKey | None:
    """None for a course that the platform cannot know, such as one imported from a file."""
    try:
        return CourseKey.from_string(course.key)
    except InvalidKeyError:
        return None


def _has_role(user: Any, role: str, course: Course) -> bool:
    return (key := _key(course)) is not None and bool(import_string(_HAS_ACCESS)(user, role, key))


def _rows(model: str, course: Course, **conditions: Any) -> QuerySet[Any]:
    return apps.get_model(model).objects.filter(course_id=_key(course), **conditions)


def _address(course: Course, page: str, item: str) -> str | None:
    is_ours = _key(course) is not None and item.startswith(("block-v1:", "ccx-block-v1:", "i4x://"))
    return quote(f"/courses/{course.key}/{page}/{item}", safe="/:+@") if is_ours else None


class OpenEdxHost(Host):
    def courses_taught(self, user: Any) -> QuerySet[Course]:
        staffed = [course.pk for course in Course.objects.all() if _has_role(user, "staff", course)]
        return Course.objects.filter(Q(pk__in=staffed) | Q(pk__in=super().courses_taught(user)))

    def teaches(self, user: Any, course: Course) -> bool:
        return _has_role(user, "staff", course) or super().courses_taught(user).filter(pk=course.pk).exists()

    def may_change_rules(self, user: Any, course: Course) -> bool:
        return _has_role(user, "instructor", course) or super().may_change_rules(user, course)

    def may_use_key(self, user: Any, course: Course, key: str) -> bool:
        """Whoever took the key of another's course would be sent its learners' answers."""
        wanted = Course(key=key)
        return _key(wanted) is None or _has_role(user, "instructor", wanted)

    def roster(self, course: Course) -> QuerySet[Any] | None:
        if _key(course) is None:
            return None
        team = _rows("student.CourseAccessRole", course, role__in=_TEACHING_ROLES).values("user")
        return _rows("student.CourseEnrollment", course, is_active=True).exclude(user__in=team).values("user")

    def is_enrolled(self, user: Any, course: Course) -> bool:
        if _key(course) is None:
            return super().is_enrolled(user, course)
        return _rows("student.CourseEnrollment", course, is_active=True, user=user).exists()

    def cohorts(self, course: Course) -> Mapping[str, QuerySet[Learner]]:
        if _key(course) is None:
            return super().cohorts(course)
        groups = _rows("course_groups.CourseUserGroup", course, group_type="cohort").order_by("name")
        return {group.name: self.enrolled(course).filter(user__in=group.users.all()) for group in groups}

    def item_url(self, course: Course, item: str) -> str | None:
        return _address(course, "jump_to", item)

    def response_url(self, course: Course, answer: Answer) -> str | None:
        """The platform keeps a history of submissions for problems only."""
        if answer.learner.user_id is None or not capa.is_problem(answer.item.key):
            return None
        return _address(course, f"submission_history/{answer.learner}", answer.item.key)
