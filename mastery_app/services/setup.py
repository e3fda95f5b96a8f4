"""Set a course up by the host's keys: its names, components, items and people."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import QuerySet

from mastery_app import inputs
from mastery_app.inputs import Person
from mastery_app.models import Course, Instructor, Learner
from mastery_app.services import catalog, locks, tagging

T = TypeVar("T")

_FIELDS = {
    "name": inputs.optional(inputs.clean_name),
    "description": inputs.optional(inputs.clean_text),
    "cohort": inputs.optional(inputs.clean_name),
    "components": inputs.optional(inputs.clean_keys),
}


def in_course(key: str, work: Callable[[Course], T]) -> T:
    """Run `work` in a transaction that holds the lock of the course, which is created if need be."""
    return locks.retrying(lambda: work(catalog.locked_course(key)))


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in inputs.cleaned(_FIELDS, values).items() if value is not None}


def _update(rows: QuerySet[Any], changes: dict[str, Any]) -> None:
    if changes:
        rows.update(**changes)


def name_course(course_key: str, name: str) -> None:
    changes = _given(name=name)
    in_course(course_key, lambda course: _update(Course.objects.filter(pk=course.pk), changes))


def set_component(course_key: str, key: str, **values: object) -> None:
    changes = _given(**values)

    def work(course: Course) -> None:
        _update(course.components.filter(pk=catalog.ensure_components(course, [key])[key]), changes)

    in_course(course_key, work)


def set_item(course_key: str, key: str, **values: object) -> None:
    changes = _given(**values)
    component_keys = changes.pop("components", None)

    def work(course: Course) -> None:
        item = course.items.filter(pk=catalog.ensure_items(course, [key])[key])
        _update(item, changes)
        if component_keys is not None:
            wanted = set(catalog.ensure_components(course, component_keys).values())
            found = item.get()
            if (found.pinned, set(found.tags.values_list("component", flat=True))) != (bool(wanted), wanted):
                tagging.set_tags(course, {found.pk: wanted})

    in_course(course_key, work)


def enrol(person: Person, cohort: str | None, *, enrolled: bool) -> None:
    changes = _given(cohort=cohort) | {"enrolled": enrolled}

    def work(course: Course) -> None:
        _update(Learner.objects.filter(pk=catalog.ensure_learner(course, person).pk), changes)

    in_course(person.course, work)


def add_instructor(person: Person, *, may_change_rules: bool) -> None:
    def work(course: Course) -> None:
        catalog.require_user(person.user)
        Instructor.objects.update_or_create(
            course=course, user_id=person.user, defaults={"may_change_rules": may_change_rules}
        )

    in_course(person.course, work)


def remove_instructor(person: Person) -> None:
    Instructor.objects.filter(course__key=person.course, user=person.user).delete()
