"""Delete parts of a course, under its locks, so that progress still equals a replay."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import uuid4

from django.apps import apps
from django.db import transaction
from django.db.models import PROTECT, RESTRICT, Model, QuerySet
from django.utils.translation import gettext as _

from mastery_app import catalog
from mastery_app.catalog import outline, privacy, tags
from mastery_app.changes import drafts, history
from mastery_app.core.training import named_ids
from mastery_app.models import (
    Answer,
    Component,
    Course,
    Hidden,
    Item,
    Learner,
    Progress,
    Refold,
    Report,
    Tag,
    Tagging,
)
from mastery_app.progress import grade_notices, log, refolding
from mastery_app.storage import bulk, locks, steps


def delete(rows: QuerySet[Any]) -> None:
    """Courses, components, learners, or items. An item that has answers stays."""
    model = rows.model
    if model is Course and not _is_protected():
        for course in rows.order_by("pk"):
            _delete_course(course)
        return
    found = list(rows.values_list("pk", "pk" if model is Course else "course"))
    courses = sorted({course for _pk, course in found})
    doomed = [
        model.objects.filter(pk__in=[pk for pk, _course in batch])
        for batch in bulk.batched(found, bulk.IDS_PER_QUERY)
    ]

    def work() -> None:
        for course in courses:
            locks.lock_whole_course(Course(pk=course))
        if model is Component:
            for course in Course.objects.filter(pk__in=courses):
                _delete_components(course, [batch.filter(course=course) for batch in doomed])
            return
        for batch in doomed:
            _note_deletion(batch)
            if model is Course:
                bulk.delete(Answer.everything.filter(learner__in=Learner.objects.filter(course__in=batch)))
            (batch.filter(answers=None) if model is Item else batch).delete()
        for course in Course.objects.filter(pk__in=courses) if model is Learner else ():
            grade_notices.after_change(course)

    locks.retrying(work)


def _note_deletion(rows: QuerySet[Any]) -> None:
    if rows.model is Course:
        for key in rows.values_list("key", flat=True):
            privacy.note_deletion(key)
    elif rows.model is Learner:
        for key, user, outside_id in rows.values_list("course__key", "user", "outside_id"):
            privacy.note_deletion(key, [(user, outside_id)])


def _is_protected() -> bool:
    """A host's own table may refuse a deletion, which must then not have begun."""
    ours = apps.get_app_config("mastery_app").get_models()
    return any(r.on_delete in (PROTECT, RESTRICT) for model in ours for r in bulk.dependents(model))


def _delete_course(course: Course) -> None:
    """It disappears in one short transaction, and frees its key."""

    def work() -> bool:
        locks.lock_whole_course(course)
        catalog.publish_staged(course)
        privacy.note_deletion(course.key)
        Course.objects.filter(pk=course.pk).update(deleted=True, key=f"deleted:{uuid4()}")
        Learner.objects.filter(course=course).update(user=None, outside_id=None, behind=False)
        Hidden.objects.filter(course=course).update(alive_at=None)
        Refold.objects.filter(course=course).delete()
        course.instructors.all().delete()
        if is_short := refolding.are_few(list(course.learners.values_list("pk", flat=True))):
            empty(course)
        return is_short

    if not steps.step(work):
        transaction.on_commit(partial(empty, course)) if locks.in_transaction() else empty(course)


def empty(course: Course) -> None:
    """Remove a deleted course in steps. Anybody may finish that."""

    def remove(model: Any, ids: Sequence[int]) -> None:
        locks.lock_course(course)
        if model is Learner:
            bulk.delete(Answer.everything.filter(log.of_learners(ids)))
        model.objects.filter(pk__in=ids).delete()

    model: Any
    for model in (Learner, Item, Component):
        pace = steps.Pace(20, bulk.IDS_PER_QUERY)
        ids = list(model.objects.filter(course=course).order_by("pk").values_list("pk", flat=True))
        for share in pace.shares(ids):
            pace.step(partial(remove, model, share))

    def end() -> None:
        locks.lock_course(course)
        Course.everything.filter(pk=course.pk).delete()

    steps.step(end)


def _delete_components(course: Course, doomed: list[QuerySet[Component]]) -> None:
    """An item that loses all its components counts again for those that its answers name."""
    items: set[int] = set()
    for batch in doomed:
        taggings = Tagging.objects.filter(component__in=batch)
        items.update(
            Tag.objects.filter(component__in=batch, item__pinned=True).values_list("item", flat=True)
        )
        unanswered = list(taggings.filter(item__answers=None).values_list("pk", flat=True))
        for some in bulk.batched(unanswered, bulk.IDS_PER_QUERY):
            Tagging.objects.filter(pk__in=some).delete()  # they bear on nobody's past
        if Progress.objects.filter(component__in=batch).exists():
            Report.outdate(course)
        if course.weights.filter(component__in=batch).exists():
            grade_notices.after_change(course)
        batch.delete()
    tags.refresh(items)
    existing = set(outline.topics(course).values_list("pk", flat=True))
    bare = course.items.filter(pinned=True, tags=None).values_list("pk", "named")
    if named := {pk: ids for pk, text in bare if pk in items and (ids := named_ids(text) & existing)}:
        history.apply(drafts.tagging(course, named, reason=_("Their component was deleted.")))


def losses(model: type[Model], rows: Sequence[Model] | QuerySet[Any]) -> dict[Any, int]:
    """How many answers and progress rows would go too, by the plural name of each."""
    paths: dict[type[Model], dict[Any, str]] = {
        Course: {Learner: "course", Answer: "item__course", Progress: "component__course"},
        Learner: {Answer: "learner", Progress: "learner"},
        Component: {Progress: "component"},
        Item: {},
    }
    return {
        kind._meta.verbose_name_plural: kind.objects.filter(**{f"{path}__in": rows}).count()
        for kind, path in paths[model].items()
    }
