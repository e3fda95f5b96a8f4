"""Set a course up by the host's keys: its names, components, items and people."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import QuerySet

from mastery_app import catalog, inputs
from mastery_app.catalog import groups
from mastery_app.catalog.outline import Outline, listed
from mastery_app.inputs import Person
from mastery_app.models import Component, Course, Instructor, Learner, PendingCall
from mastery_app.storage import locks, pending, transactions

T = TypeVar("T")

_FIELDS = {
    "name": inputs.optional(inputs.clean_name),
    "description": inputs.optional(inputs.clean_text),
    "family": inputs.optional(inputs.clean_key_or_blank),
    "parent": inputs.optional(inputs.clean_key_or_blank),
    "auto_update": inputs.optional(inputs.clean_flag),
    "archived": inputs.optional(inputs.clean_flag),
    "cohort": inputs.optional(inputs.clean_name),
    "components": inputs.optional(inputs.clean_keys),
}


def in_course(key: str, work: Callable[[Course], T]) -> T:
    """Run `work` in a transaction that holds the lock of the course, which is created if need be."""
    return locks.retrying(lambda: work(catalog.locked_course(key)))


def given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in inputs.cleaned(_FIELDS, values).items() if value is not None}


def is_so(row: QuerySet[Any], changes: dict[str, Any]) -> bool:
    """A host may repeat its set-up on every request, which should then take no lock."""
    return any(changes.items() <= found.items() for found in row.values("pk", *changes))


def update(rows: QuerySet[Any], changes: dict[str, Any]) -> None:
    if changes:
        rows.update(**changes)


def set_course(course_key: str, **values: object) -> None:
    changes = given(**values)
    if not is_so(Course.objects.filter(key=course_key), changes):
        in_course(course_key, lambda course: update(Course.objects.filter(pk=course.pk), changes))


def set_component(course_key: str, key: str, **values: object) -> None:
    changes = given(**values)
    parent = changes.pop("parent", None)

    def work(course: Course) -> None:
        ids = catalog.ensure_listed(course, [parent, key] if parent else [key])
        update(course.components.filter(pk=ids[key]), changes)
        if parent is not None:
            groups.set_parents(course, {ids[key]: ids.get(parent)})

    place = {} if parent is None else {"parent__key": parent or None}
    if not is_so(Component.objects.filter(course__key=course_key, key=key, removed=False), changes | place):
        in_course(course_key, work)


def order_components(course_key: str, components: object) -> None:
    keys = given(components=components).get("components", ())

    def work(course: Course) -> None:
        groups.put_first(Outline.of(course), catalog.existing_ids("components", listed(course), keys))

    in_course(catalog.existing_course(course_key).key, work)


def enrol(person: Person, cohort: str | None, *, enrolled: bool) -> None:
    """Like an answer, this is safe inside the transaction in which the learner answers."""
    changes = given(cohort=cohort) | {"enrolled": bool(enrolled)}
    names = {"user_id": person.user, "outside_id": person.learner}
    call = transactions.pack(enrol_pending, person, changes=changes)
    if pending.ahead_of(call).filter(handler=call.handler).exists():
        pending.run_after_commit(call)  # so that the earlier one cannot undo this
        return
    if is_so(catalog.find_learners(person), changes | {k: v for k, v in names.items() if v is not None}):
        return

    def at_once() -> bool:
        with transaction.atomic(), locks.impatient():
            return _enrol(person, changes)

    transactions.write(lambda: _enrol(person, changes), at_once, lambda: call)


@pending.handler("enrol", may_be_late=True)
def enrol_pending(call: PendingCall) -> None:
    fields = transactions.unpack(call)
    changes = fields.pop("changes")
    _enrol(Person(**fields), changes)


def _enrol(person: Person, changes: dict[str, Any]) -> bool:
    learner = catalog.ensure_learner(catalog.locked_course(person.course), person)
    return bool(Learner.objects.filter(pk=learner.pk).update(**changes))


def add_instructor(person: Person, *, may_change_rules: bool) -> None:
    def work(course: Course) -> None:
        catalog.require_user(person.user)
        Instructor.objects.update_or_create(
            course=course, user_id=person.user, defaults={"may_change_rules": may_change_rules}
        )

    in_course(person.course, work)


def remove_instructor(person: Person) -> None:
    Instructor.objects.filter(course__key=person.course, user=person.user).delete()
