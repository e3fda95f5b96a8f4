"""Find courses, components, items and learners by the host's keys, creating them on first use."""

from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from mastery_app.core.errors import InvalidInputError
from mastery_app.inputs import Person
from mastery_app.models import Component, Course, Item, Learner, Rule
from mastery_app.models.catalog import Stageable
from mastery_app.storage import bulk, primary
from mastery_app.storage.bulk import IDS_PER_QUERY, batched
from mastery_app.storage.locks import lock_courses


def locked_course(key: str) -> Course:
    """The course, with its lock held to the end of the transaction. The `ensure_` functions need that."""
    if lock_courses(Course.objects.filter(key=key)):
        return Course.objects.get(key=key)
    return Course.objects.create(key=key)


def existing_course(key: str) -> Course:
    if course := Course.objects.filter(key=key).first():
        return course
    raise InvalidInputError({"course": _("There is no course with the key %.80r.") % key})


def one_or_all_courses(key: str | None) -> list[Course]:
    return list(Course.objects.order_by("pk")) if key is None else [existing_course(key)]


def inherited_digest(course_key: str | None) -> str:
    return Rule.inherited_digest(Course.objects.filter(key=course_key).values_list("pk", flat=True).first())


def ensure_rows(
    model: Any, course: Course, field: str, keys: Iterable[Any], **defaults: Any
) -> dict[Any, int]:
    ids: dict[Any, int] = {}
    for batch in batched(dict.fromkeys(keys), IDS_PER_QUERY):
        rows = model.objects.filter(course=course, **{f"{field}__in": batch}).values_list(field, "pk")
        ids |= dict(rows)
        if issubclass(model, Stageable) and not ids.keys() >= set(batch):
            wanted = model.everything.filter(course=course, staged=True, **{f"{field}__in": batch})
            ids |= dict(rows.all()) if wanted.update(staged=False) else {}
        if missing := [key for key in batch if key not in ids]:
            bulk.insert_like(model(course=course, **defaults), field, missing)
            ids |= dict(rows.all())
    return ids


def publish_staged(course: Course) -> None:
    for model in (Learner, Item, Component):
        model.everything.filter(course=course, staged=True).update(staged=False)


def ensure_components(course: Course, keys: Collection[str]) -> dict[str, int]:
    if not keys:
        return {}
    return ensure_rows(Component, course, "key", keys, rule_digest=Rule.inherited_digest(course.pk))


def ensure_listed(course: Course, keys: Collection[str]) -> dict[str, int]:
    """For setting a course up. Unlike an answer, that brings a removed component back."""
    ids = ensure_components(course, keys)
    for batch in batched(ids.values(), IDS_PER_QUERY):
        Component.objects.filter(pk__in=batch, removed=True).update(removed=False)
    return ids


def find_ids(rows: QuerySet[Any], keys: Iterable[str]) -> dict[str, int]:
    found = (rows.filter(key__in=batch).values_list("key", "pk") for batch in batched(keys, IDS_PER_QUERY))
    return dict(chain.from_iterable(found))


def existing_ids(field: str, rows: QuerySet[Any], keys: Collection[str]) -> list[int]:
    """In the order of the keys."""
    ids = find_ids(rows, keys)
    if missing := [key for key in keys if key not in ids]:
        raise InvalidInputError({field: _("The course has nothing with the key %.80r.") % missing[0]})
    return [ids[key] for key in keys]


def ensure_items(course: Course, keys: Iterable[str]) -> dict[str, int]:
    return ensure_rows(Item, course, "key", keys)


def ensure_outside_learners(course: Course, outside_ids: Iterable[str]) -> dict[str, int]:
    return ensure_rows(Learner, course, "outside_id", outside_ids)


def ensure_user_learners(course: Course, user_ids: Iterable[Any]) -> dict[Any, int]:
    return ensure_rows(Learner, course, "user_id", user_ids)


def find_learners(person: Person) -> QuerySet[Learner]:
    """The rows that match by user or by outside id: everyone in the course if neither is given."""
    return Learner.objects.filter(_naming(person))


def _naming(person: Person) -> Q:
    named = Q() if person.user is None else Q(user=person.user)
    if person.learner is not None:
        named |= Q(outside_id=person.learner)
    return named & Q(course__key=person.course)


def ensure_learner(course: Course, person: Person) -> Learner:
    """Given both a user and an outside id, this links them."""
    found = list(Learner.everything.filter(_naming(person)))
    learner = found[0] if found else Learner(course=course)
    user_id = learner.user_id if person.user is None else person.user
    outside_id = learner.outside_id if person.learner is None else person.learner
    if (
        len(found) > 1
        or learner.user_id not in (None, user_id)
        or learner.outside_id not in (None, outside_id)
    ):
        raise InvalidInputError({"learner": _("This user and this outside id belong to different learners.")})
    if user_id != learner.user_id:
        require_user(user_id)
    if learner.staged or (user_id, outside_id) != (learner.user_id, learner.outside_id):
        learner.user_id, learner.outside_id, learner.staged = user_id, outside_id, False
        learner.save(update_fields=["user", "outside_id", "staged"] if found else None)
    return learner


@primary.reading()
def require_user(user_id: Any) -> None:
    # A broken foreign key would show only at the host's commit, and fail it.
    if not get_user_model()._base_manager.filter(pk=user_id).exists():
        raise InvalidInputError({"user": _("There is no user with the primary key %.80r.") % (user_id,)})
