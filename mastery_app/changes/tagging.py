"""Change which components items train. Answers already given follow."""

from collections.abc import Collection, Iterable, Mapping

from mastery_app import catalog
from mastery_app.catalog import setup
from mastery_app.models import Action, Answer, Component, Course, Item, Tag
from mastery_app.progress import replay
from mastery_app.storage import bulk, locks


def add_tags(course: Course, pairs: Iterable[tuple[int, int]]) -> set[int]:
    """Add the missing (item, component) tags, holding the course's lock.

    Returns the components that earlier answers now count for, which the caller must replay.
    """
    affected = set()
    for batch in bulk.batched(sorted(set(pairs)), bulk.IDS_PER_QUERY):
        items = {item for item, _component in batch}
        pinned = set(Item.objects.filter(pk__in=items, pinned=True).values_list("pk", flat=True))
        known = set(Tag.objects.filter(item__in=items).values_list("item", "component"))
        if new := [pair for pair in batch if pair not in known and pair[0] not in pinned]:
            bulk.insert_rows(Tag, ("item", "component"), new)
            following = Answer.objects.filter(item__in={item for item, _component in new}, named="")
            answered = set(following.values_list("item", flat=True).distinct())
            affected |= {component for item, component in new if item in answered}
    return affected


def set_tags(
    course: Course,
    components_by_item: Mapping[int, Collection[int]],
    *,
    actor: object = None,
    reason: str = "",
) -> replay.Shift:
    """Set items' components by hand. From then on this outranks what answers name. Earned mastery is kept."""

    def work() -> replay.Shift:
        locks.lock_whole_course(course)
        affected = {component for components in components_by_item.values() for component in components}
        for items in bulk.batched(components_by_item, bulk.IDS_PER_QUERY):
            tags = Tag.objects.filter(item__in=items)
            affected.update(tags.values_list("component", flat=True))
            tags.delete()
            for is_tagged in (True, False):
                same = [item for item in items if bool(components_by_item[item]) == is_tagged]
                Item.objects.filter(pk__in=same).update(pinned=is_tagged)
            pairs = [(item, component) for item in items for component in set(components_by_item[item])]
            bulk.insert_rows(Tag, ("item", "component"), pairs)
        action = Action.objects.create(
            kind=Action.Kind.TAG,
            course=course,
            actor_id=getattr(actor, "pk", None),
            reason=reason,
            details={"items": len(components_by_item)},
        )
        return replay.replay(components_of(course, affected), keep_for=action)

    return locks.retrying(work)


def components_of(course: Course, ids: Collection[int]) -> list[Component]:
    return [component for component in Component.objects.filter(course=course) if component.pk in ids]


def set_item(course_key: str, key: str, **values: object) -> None:
    changes = setup.given(**values)
    component_keys = changes.pop("components", None)
    item = Item.objects.filter(course__key=course_key, key=key)

    def has_its_components() -> bool:
        if component_keys is None:
            return True
        tagged = set(Tag.objects.filter(item__in=item).values_list("component__key", flat=True))
        return tagged == set(component_keys) and setup.is_so(item, {"pinned": bool(component_keys)})

    def work(course: Course) -> None:
        pk = catalog.ensure_items(course, [key])[key]
        setup.update(Item.objects.filter(pk=pk), changes)
        if not has_its_components():
            set_tags(course, {pk: catalog.ensure_components(course, component_keys).values()})

    if not (setup.is_so(item, changes) and has_its_components()):
        setup.in_course(course_key, work)
