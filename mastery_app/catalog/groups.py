"""Put components in groups, and in order. Hold the course's lock."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from graphlib import TopologicalSorter

from django.db.models import Exists, F, OuterRef
from django.utils.translation import gettext as _

from mastery_app.catalog.outline import IS_GROUP, IS_TOPIC, Outline
from mastery_app.core import graph
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Component, Course, Prerequisite, Progress, Tag, Weight
from mastery_app.storage import bulk

MAX_DEPTH = 12  # groups around a topic


def set_parents(course: Course, parents: Mapping[int, int | None], *, come_last: bool = True) -> None:
    """By id, with None for the top. Unless they `come_last` in their new group, they keep their positions."""
    members = defaultdict(list)
    for pk, parent in checked_moves(course, parents).items():
        members[parent].append(pk)
    for parent, ids in members.items():
        for batch in bulk.batched(ids, bulk.IDS_PER_QUERY):
            Component.objects.filter(pk__in=batch).update(
                parent=parent, position=0 if come_last else F("position")
            )


def checked_moves(course: Course, parents: Mapping[int, int | None]) -> dict[int, int | None]:
    """Those of the parents that are new, unless they cannot be."""
    before = dict(course.components.values_list("pk", "parent")) if parents else {}
    if moved := {pk: parent for pk, parent in parents.items() if before[pk] != parent}:
        _check_shape(course, before | moved)
        if problems := why_not_groups(set(filter(None, moved.values())) - set(before.values())):
            raise InvalidInputError({"parent": next(iter(problems.values()))})
    return moved


def _check_shape(course: Course, parents: Mapping[int, int | None]) -> None:
    above = {pk: [parent] for pk, parent in parents.items() if parent}
    if cycle := graph.find_cycle(above):
        problem = _("That would put “%s” inside itself.") % course.components.get(pk=cycle[0])
        raise InvalidInputError({"parent": problem})
    depths: dict[int, int] = {}
    for pk in TopologicalSorter(above).static_order():
        depths[pk] = depths[above[pk][0]] + 1 if pk in above else 0
    if max(depths.values(), default=0) > MAX_DEPTH:
        raise InvalidInputError({"parent": _("Groups nest at most %d deep.") % MAX_DEPTH})


def why_not_groups(ids: Collection[int]) -> dict[int, str]:
    """By id. A group has no progress, so making one of a topic in use would take mastery away."""
    pk = OuterRef("pk")
    uses = [
        (Exists(Tag.objects.filter(component=pk)), _("“%s” has questions, so it cannot be a group.")),
        (Exists(Progress.objects.filter(component=pk)), _("“%s” has progress, so it cannot be a group.")),
        (Exists(Weight.objects.filter(component=pk)), _("“%s” is graded, so it cannot be a group.")),
        (
            Exists(Prerequisite.objects.filter(component=pk))
            | Exists(Prerequisite.objects.filter(required=pk)),
            _("“%s” has or is a prerequisite, so it cannot be a group."),
        ),
    ]
    found: dict[int, str] = {}
    for batch in bulk.batched(sorted(ids), bulk.IDS_PER_QUERY):
        for is_used, problem in uses:
            for component in Component.objects.filter(is_used, ~IS_GROUP, pk__in=batch):
                found.setdefault(component.pk, problem % component)
    return found


def refuse_groups(field: str, ids: Collection[int]) -> None:
    """For whatever only a topic can have: questions, a rule, prerequisites, mastery."""
    for batch in bulk.batched(sorted(ids), bulk.IDS_PER_QUERY):
        if other := Component.objects.filter(~IS_TOPIC, pk__in=batch).first():
            problem = (
                _("“%s” has been removed.")
                if other.removed
                else _("“%s” is a group. Choose the topics in it.")
            )
            raise InvalidInputError({field: problem % other})


def put_first(outline: Outline, ids: Sequence[int]) -> None:
    """Each comes in this order at the head of its own group, and the rest keep theirs."""
    ranks = {pk: rank for rank, pk in enumerate(ids)}
    positions: dict[int, int] = {}
    for parent in {outline.by_id[pk].parent_id for pk in ids}:
        siblings = outline.children(outline.by_id[parent] if parent else None)
        ordered = sorted(siblings, key=lambda each: ranks.get(each.pk, len(ranks)))
        positions |= {each.pk: place for place, each in enumerate(ordered, 1) if each.position != place}
    set_positions(positions)


def move(outline: Outline, pk: int, place: int) -> None:
    """Within its group, counting from 0."""
    ids = [each.pk for each in outline.siblings(outline.by_id[pk]) if each.pk != pk]
    put_first(outline, [*ids[: max(0, place)], pk])


def set_positions(positions: Mapping[int, int]) -> None:
    changed = [Component(pk=pk, position=position) for pk, position in positions.items()]
    Component.objects.bulk_update(changed, ["position"], batch_size=200)
