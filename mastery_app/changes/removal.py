"""Delete parts of a course, under its locks, so that progress still equals a replay."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from mastery_app.catalog import tags
from mastery_app.changes import drafts, history
from mastery_app.core.training import named_ids
from mastery_app.models import Answer, Component, Course, Item, Learner, Progress, Report, Tag, Tagging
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
        if model is Component:
            for course in Course.objects.filter(pk__in=courses):
                _delete_components(course, [batch.filter(course=course) for batch in doomed])
            return
        for batch in doomed:
            if model is Course:
                bulk.delete(Answer.objects.filter(learner__in=Learner.objects.filter(course__in=batch)))
            (batch.filter(answers=None) if model is Item else batch).delete()

    locks.retrying(work)


def delete_if_emptied(component: Component) -> bool:
    """Inside a transaction. A page that offers this may be older than the component's newest item."""
    locks.lock_whole_course(component.course)
    emptied: Any = tags.emptied_components(component.course)
    if is_emptied := component in [each for each in emptied if not each.is_granted]:
        delete(Component.objects.filter(pk=component.pk))
    return is_emptied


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
        batch.delete()
    tags.refresh(items)
    existing = set(course.components.values_list("pk", flat=True))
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
