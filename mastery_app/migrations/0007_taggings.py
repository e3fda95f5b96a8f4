"""Tags become a cache. Store what answers named and what changes set, so that they give the same tags."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db import migrations

from mastery_app.migrations._data import Tables, as_named, batched, insert, raw, step

EARLIER_TAGGINGS = (
    "All tags that were set by hand before the upgrade. Which change set which was not recorded."
)


class Tags(NamedTuple):
    components: frozenset[int]
    pinned: bool


def convert(table: Tables) -> None:
    named: dict[int, set[int]] = defaultdict(set)
    for item, text in table("Answer").exclude(named="").values_list("item", "named").distinct().iterator():
        named[item].update(map(int, text.split(",")))
    for course in list(table("Item").values_list("course", flat=True).distinct()):
        _convert_course(table, course, named)


def _convert_course(table: Tables, course: int, named: dict[int, set[int]]) -> None:
    components = dict(table("Component").filter(course=course).values_list("key", "pk"))
    items = list(table("Item").filter(course=course).values_list("key", "pk", "pinned"))
    tagged = defaultdict(set)
    for item, component in table("Tag").filter(component__course=course).values_list("item", "component"):
        tagged[item].add(component)
    now = {pk: Tags(frozenset(tagged[pk]), pinned) for _key, pk, pinned in items}

    earlier, imported_at = dict(now), {}
    taggings: list[tuple[int, int, Tags]] = []  # an action, an item, and what the one gave the other
    for action, at, item, old, new in _set_ups(table, course, {key: pk for key, pk, _ in items}, components):
        if new.pinned and new == earlier[item]:
            given, earlier[item] = new, old
        elif not (new.pinned or earlier[item].pinned) and new.components <= earlier[item].components:
            given = Tags(new.components - old.components, False)
            earlier[item] = Tags(earlier[item].components - given.components, False)
        else:
            continue  # changed again since
        taggings.append((action, item, given))
        imported_at[item] = at
    taggings += _by_hand(
        table, course, {item: tags for item, tags in earlier.items() if tags.pinned}, imported_at
    )
    rows = (
        {"action_id": action, "item_id": item, "component_id": component, "pins": tags.pinned}
        for action, item, tags in taggings
        for component in tags.components or [None] * tags.pinned
    )
    insert(table("Tagging"), rows)

    alike, existing = defaultdict(list), set(components.values())
    for item, tags in earlier.items():
        by_answers = named[item] & (existing if now[item].pinned else now[item].components)
        alike[as_named(by_answers if tags.pinned else by_answers | tags.components)].append(item)
    for text, same in alike.items():
        for batch in batched(same):
            table("Item").filter(pk__in=batch).update(named=text)


def _set_ups(
    table: Tables, course: int, items: dict[str, int], components: dict[str, int]
) -> Iterator[tuple[int, int, int, Tags, Tags]]:
    """The newest first: an import's action and time, an item, and its tags before and after."""

    def tags(entry: dict[str, Any] | None) -> Tags:
        ids = frozenset(components[key] for key in (entry or {}).get("components", []) if key in components)
        return Tags(ids, bool(entry and entry["pinned"] and ids))

    imports = table("Import").filter(course=course, kind="setup", status="done").order_by("-action__at")
    for action, at, changes in imports.values_list("action", raw("action__at"), "changes"):
        table("Action").filter(
            pk__in=changes.get("actions", []), kind="tag"
        ).delete()  # the import stands for it
        for key, old, new in changes["entries"].get("items", []):
            if key in items and tags(old) != tags(new):
                yield action, at, items[key], tags(old), tags(new)


def _by_hand(
    table: Tables, course: int, pinned: dict[int, Tags], imported_at: dict[int, int]
) -> list[tuple[int, int, Tags]]:
    """A tagging did not record its items, so they are known only if the course had just one."""
    if not pinned:
        return []
    actions = table("Action").filter(course=course, kind="tag", undone_at=None).order_by("pk")
    found = list(actions.annotate(moment=raw("at"))[:2])
    if len(found) == 1 and all(found[0].moment < imported_at[item] for item in pinned.keys() & imported_at):
        action = found[0]
    else:
        when = {"created_at": found[0].created_at} if found else {}
        action = table("Action").create(kind="tag", course_id=course, at=0, reason=EARLIER_TAGGINGS, **when)
    return [(action.pk, item, tags) for item, tags in pinned.items()]


class Migration(migrations.Migration):
    dependencies = [("mastery_app", "0006_rule_changes")]

    operations = [step(convert)]
