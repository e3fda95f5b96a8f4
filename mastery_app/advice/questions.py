"""How many questions each component has, which limits what a rule can ask for."""

from collections.abc import Iterable

from django.db.models import Count

from mastery_app.models import Component, Tag
from mastery_app.storage import bulk


def question_counts(components: Iterable[Component]) -> dict[int, int]:
    """By component id, the items that can count for it."""
    counts = dict.fromkeys((component.pk for component in components), 0)
    for batch in bulk.batched(list(counts), bulk.IDS_PER_QUERY):
        tags = Tag.objects.filter(component__in=batch, item__voided=False)
        counts.update(tags.values_list("component").annotate(Count("pk")))
    return counts
