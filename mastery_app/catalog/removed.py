"""Take components out of the outline so that they can be put back. Hold the course's lock."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from django.utils.translation import gettext as _

from mastery_app.catalog import groups, outline, prerequisites
from mastery_app.catalog.outline import Outline
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Action, Component, Course
from mastery_app.storage import bulk

MOST_NAMED = 10

Edge = tuple[int, int]  # a component, and one that it builds on


@dataclass(frozen=True)
class Removal:
    components: list[Component]  # with the groups that are left empty
    into: Component | None
    parents: Mapping[int, tuple[int | None, int | None]]  # before and after
    dropped: set[Edge]
    added: set[Edge]

    @classmethod
    def of(cls, course: Course, ids: Collection[int], into: Component | None = None) -> "Removal":
        """The contents of a group move up. `into` takes over the prerequisites, in both directions."""
        tree, gone = Outline.of(course), set(ids)
        gone |= {group.pk for group in tree.groups if all(t.pk in gone for t in tree.topics_in(group))}
        for weight in course.weights.select_related("component").order_by("pk"):
            if weight.component_id in gone:  # nobody's grade may move as a side effect
                problem = _("“%s” counts towards the grade. Take it out of the grading first.")
                raise InvalidInputError({"components": problem % weight.component})
        parents = {}
        for each in tree.components:
            if each.parent_id and (each.pk in gone or each.parent_id in gone):
                left = [group.pk for group in tree.ancestors(each) if group.pk not in gone]
                parents[each.pk] = each.parent_id, left[-1] if left and each.pk not in gone else None
        edges = _edges(course)
        dropped, added = {edge for edge in edges if gone.intersection(edge)}, set()
        if into:
            moved = [[into.pk if pk in gone else pk for pk in edge] for edge in dropped]
            added = {(later, earlier) for later, earlier in moved if later != earlier} - edges
            prerequisites.check(course, _revised(edges, dropped, added))
        return cls([each for each in tree.components if each.pk in gone], into, parents, dropped, added)


def _edges(course: Course) -> set[Edge]:
    return {(pk, other) for pk, required in prerequisites.of_course(course).items() for other in required}


def _revised(edges: set[Edge], dropped: set[Edge], added: set[Edge]) -> dict[int, list[int]]:
    """All that each component concerned would build on."""
    found: dict[int, list[int]] = {later: [] for later, _earlier in dropped | added}
    for later, earlier in sorted(edges - dropped | added):
        if later in found:
            found[later].append(earlier)
    return found


def carry_out(action: Action, removal: Removal) -> None:
    """The entry keeps what `put_back` needs."""
    course, ids = action.course, [component.pk for component in removal.components]
    assert course
    prerequisites.store(course, _revised(_edges(course), removal.dropped, removal.added))
    groups.set_parents(course, {pk: new for pk, (_old, new) in removal.parents.items()}, come_last=False)
    mark(ids, removed=True)
    action.details["removal"] = {
        "components": ids,
        "names": [str(component) for component in removal.components[:MOST_NAMED]],
        "into": str(removal.into or ""),
        "parents": [[pk, *sides] for pk, sides in removal.parents.items()],
        "dropped": sorted(removal.dropped),
        "added": sorted(removal.added),
    }
    action.save(update_fields=["details"])


def put_back(action: Action) -> None:
    """With their groups and prerequisites, as far as these fit what has been changed since."""
    course, stored = action.course, action.details["removal"]
    assert course
    mark(stored["components"], removed=False)
    now = dict(course.components.filter(removed=False).values_list("pk", "parent"))
    parents = {pk: old for pk, old, new in stored["parents"] if pk in now and old in now and now[pk] == new}
    with suppress(InvalidInputError):
        groups.set_parents(course, parents, come_last=False)
    topics = set(outline.topics(course).values_list("pk", flat=True))
    added, dropped = (
        {(later, earlier) for later, earlier in stored[side] if {later, earlier} <= topics}
        for side in ("added", "dropped")
    )
    prerequisites.store(course, _revised(_edges(course), added, set()))
    with suppress(InvalidInputError):
        prerequisites.store(course, _revised(_edges(course), set(), dropped))


def mark(ids: Iterable[int], *, removed: bool) -> None:
    for batch in bulk.batched(ids, bulk.IDS_PER_QUERY):
        Component.objects.filter(pk__in=batch, removed=not removed).update(removed=removed)


def drop_empty_groups(course: Course, before: Outline) -> list[Component]:
    """Those that were groups `before`, and would now pass for topics."""
    now, were = Outline.of(course), {group.pk for group in before.groups}
    empty = [
        group
        for group in now.components
        if group.pk in were and all(topic.pk in were for topic in now.topics_in(group))
    ]
    groups.set_parents(course, dict.fromkeys(group.pk for group in empty))
    mark((group.pk for group in empty), removed=True)
    return empty
