"""Find a course's items by their text and by what they count for."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from mastery_app import inputs
from mastery_app.catalog.outline import IS_TOPIC
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Component, Course, Item, Tag
from mastery_app.storage import bulk

MOST_WORDS = 10


def is_untagged(course: Course) -> Q:
    """A filter for the items that wait for a topic. A group or a removed topic is none."""
    others = course.components.exclude(IS_TOPIC).values("pk")
    return Q(~Exists(Tag.objects.filter(item=OuterRef("pk")).exclude(component__in=others)), voided=False)


def matching(course: Course, search: str = "") -> QuerySet[Item]:
    """Those that have each word in their name or their key, in the order of their creation."""
    words = inputs.cleaned({"search": inputs.clean_name}, {"search": search})["search"].split()
    if len(words) > MOST_WORDS:
        raise InvalidInputError({"search": _("Search for at most %d words.") % MOST_WORDS})
    found = course.items.filter(*(Q(name__icontains=word) | Q(key__icontains=word) for word in words))
    return found.order_by("pk")


def topics_of(items: Iterable[int]) -> dict[int, list[int]]:
    """By item id, the ids of the topics that it trains."""
    found = defaultdict(list)
    for batch in bulk.batched(items, bulk.IDS_PER_QUERY):
        topics = Component.objects.filter(IS_TOPIC, tags__item__in=batch).order_by("pk")
        for item, component in bulk.raw_rows(topics.values_list("tags__item", "pk")):
            found[item].append(component)
    return found


def training(components: Iterable[int]) -> set[int]:
    """The ids of the items that train any of these."""
    return {
        item
        for batch in bulk.batched(components, bulk.IDS_PER_QUERY)
        for item in Tag.objects.filter(component__in=batch).values_list("item", flat=True)
    }
