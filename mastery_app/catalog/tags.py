"""Which components items train. `Tag` and `Item.pinned` are a cache, which only `refresh` fills.

The truth is what an item's answers have named, followed by the taggings in force. Hold the course's lock.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from mastery_app.catalog import outline
from mastery_app.core.training import Training, as_named, named_ids
from mastery_app.models import Answer, Component, Course, Item, Progress, Tag, Tagging
from mastery_app.storage import bulk


def by_change(taggings: QuerySet[Tagging], *columns: str) -> Iterator[tuple[int, Training, Any]]:
    """Those in force, in order: an item, what one change gave it, and these columns."""
    rows = taggings.filter(action__undone_at=None).order_by("action__at", "action_id", "item_id")
    alike = cache(Training)  # most items train what many others do
    read = bulk.raw_rows(rows.values_list("component", "item", "pins", "action", *columns))
    for (item, pins, _action, *rest), same in groupby(read, itemgetter(slice(1, None))):
        yield item, alike(frozenset(row[0] for row in same if row[0]), bool(pins)), rest


def trainings(item_ids: Iterable[int]) -> dict[int, Training]:
    """What each trains now."""
    found: dict[int, Training] = {}
    for batch in bulk.batched(item_ids, bulk.IDS_PER_QUERY):
        rows = Item.objects.filter(pk__in=batch).values_list("pk", "named")
        found |= {pk: Training(named_ids(named)) for pk, named in bulk.raw_rows(rows)}
        for item, later, _columns in by_change(Tagging.objects.filter(item__in=batch)):
            found[item] = found[item].then(later)
    return found


def ever_trained(item_ids: Iterable[int]) -> set[int]:
    """The components that these items train at any time in the history."""
    found: set[int] = set()
    for batch in bulk.batched(item_ids, bulk.IDS_PER_QUERY):
        rows = Item.objects.filter(pk__in=batch).values_list("named", "taggings__component").distinct()
        for named, tagged in bulk.raw_rows(rows):
            found |= named_ids(named) | {tagged}
    return set(filter(None, found))


def refresh(item_ids: Iterable[int]) -> None:
    for batch in bulk.batched(item_ids, bulk.IDS_PER_QUERY):
        now, items = trainings(batch), Item.objects.filter(pk__in=batch)
        existing = set(
            Component.objects.filter(course__in=items.values("course")).values_list("pk", flat=True)
        )
        wanted = {(item, pk) for item, training in now.items() for pk in training.components & existing}
        stored = {
            row[1:]: row[0]
            for row in Tag.objects.filter(item__in=batch).values_list("pk", "item", "component")
        }
        for spare in bulk.batched((stored[tag] for tag in stored.keys() - wanted), bulk.IDS_PER_QUERY):
            Tag.objects.filter(pk__in=spare).delete()
        bulk.insert_rows(Tag, ("item", "component"), sorted(wanted - stored.keys()))
        for pinned in (True, False):
            same = [item for item, training in now.items() if training.pinned == pinned]
            Item.objects.filter(pk__in=same, pinned=not pinned).update(pinned=pinned)


def set_named(named: Mapping[int, Collection[int]]) -> None:
    """By item, all the components that its answers name."""
    items = defaultdict(list)
    for item, components in named.items():
        items[as_named(components)].append(item)
    for text, same in items.items():
        for batch in bulk.batched(same, bulk.IDS_PER_QUERY):
            Item.objects.filter(pk__in=batch).update(named=text)
    refresh(named)


def newly_named(pairs: Iterable[tuple[int, int]]) -> dict[int, frozenset[int]]:
    """By item, the components among these (item, component) pairs that none of its answers names so far."""
    given = defaultdict(set)
    for item, component in pairs:
        given[item].add(component)
    known = _named(given)
    return {item: added for item, ids in given.items() if (added := frozenset(ids) - known[item])}


def _named(items: Iterable[int]) -> dict[int, frozenset[int]]:
    return {
        pk: named_ids(text)
        for batch in bulk.batched(sorted(items), bulk.IDS_PER_QUERY)
        for pk, text in Item.objects.filter(pk__in=batch).values_list("pk", "named")
    }


def name_too(new: Mapping[int, frozenset[int]]) -> None:
    set_named({item: known | new[item] for item, known in _named(new).items()})


def followed(new: Mapping[int, frozenset[int]]) -> set[int]:
    """The components that earlier answers, which named none, now count for. The caller folds those."""
    affected: set[int] = set()
    for batch in bulk.batched(sorted(new), bulk.IDS_PER_QUERY):
        following = Answer.objects.filter(item__in=batch, named="").values_list("item", flat=True)
        affected = affected.union(*map(new.__getitem__, following.distinct()))
    return affected


def add_named(pairs: Iterable[tuple[int, int]]) -> set[int]:
    """Note that answers name these (item, component) pairs. Returns what is `followed`."""
    name_too(new := newly_named(pairs))
    return followed(new)


def emptied_components(course: Course) -> list[Component]:
    """Those that a tagging, or its undoing, has left with no item. Each says whether it `is_granted`."""
    own = {"component": OuterRef("pk")}
    empty: Any = (
        outline.topics(course)
        .exclude(Exists(Tag.objects.filter(**own)))
        .annotate(
            was_tagged=Exists(Tagging.objects.filter(**own)),
            is_granted=Exists(Progress.objects.filter(mastered=True, **own)),
        )
    )
    named = named_under_pins(course) if empty else set()
    return [component for component in empty if component.was_tagged or component.pk in named]


def named_under_pins(course: Course) -> set[int]:
    """The components that answers to pinned items name, and would count for again."""
    return named_by_answers(course.items.filter(pinned=True))


def named_by_answers(items: QuerySet[Item]) -> set[int]:
    return {pk for text in items.values_list("named", flat=True).distinct() for pk in named_ids(text)}
