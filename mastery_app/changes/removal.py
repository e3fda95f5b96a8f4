"""Delete parts of a course, under its locks, so that progress still equals a replay."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Model, QuerySet

from mastery_app.models import Answer, Component, Course, Item, Learner, Progress
from mastery_app.storage import bulk, locks


def delete(rows: QuerySet[Any]) -> None:
    """Courses, components, learners, or items. An item that has answers stays."""
    model = rows.model
    found = list(rows.values_list("pk", "pk" if model is Course else "course"))
    courses = sorted({course for _pk, course in found})
    doomed = [
        model.objects.filter(pk__in=[pk for pk, _course in batch])
        for batch in bulk.batched(found, bulk.IDS_PER_QUERY)
    ]

    def work() -> None:
        for course in courses:
            locks.lock_whole_course(Course(pk=course))
        for batch in doomed:
            if model is Course:
                bulk.delete(Answer.objects.filter(learner__in=Learner.objects.filter(course__in=batch)))
            (batch.filter(answers=None) if model is Item else batch).delete()
        for course in courses if model is Component else ():
            # An item that has lost its last component must follow what its answers name again.
            Item.objects.filter(course=course, pinned=True, tags=None).update(pinned=False)

    locks.retrying(work)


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
