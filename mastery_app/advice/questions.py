"""How many questions each component has, which limits what a rule can ask for."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db.models import Count, QuerySet

from mastery_app.models import Component, Item, Tag
from mastery_app.storage import bulk


def question_counts(components: Iterable[Component]) -> dict[int, int]:
    """By component id, the items that can count for it."""
    courses = {component.pk: component.course_id for component in components}
    if len(courses) <= bulk.IDS_PER_QUERY:
        found = _by_component(Tag.objects.filter(component__in=list(courses), item__voided=False))
    else:  # counting in the index alone, and taking off the voided, is twice as fast as that join
        theirs = {"course__in": set(courses.values())}
        found = _by_component(Tag.objects.filter(component__in=Component.objects.filter(**theirs)))
        found.subtract(
            Tag.objects.filter(item__in=Item.objects.filter(voided=True, **theirs)).values_list(
                "component", flat=True
            )
        )
    return {pk: found[pk] for pk in courses}


def _by_component(tags: QuerySet[Any]) -> Counter[int]:
    return Counter(dict(bulk.raw_rows(tags.values_list("component").annotate(items=Count("*")))))
