"""Read the history of changes, as far as it bears on some components and learners."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import Any

from django.db.models import Q

from mastery_app.catalog import tags
from mastery_app.core import history
from mastery_app.core.history import Change, History
from mastery_app.core.times import sortable
from mastery_app.core.training import Training, named_ids
from mastery_app.models import Action, Answer, Course, RecordedMastery, Restarted, RuleRevision, Tag, Tagging
from mastery_app.models.fields import to_microseconds
from mastery_app.storage import bulk

Kind = Action.Kind

_FEW_COMPONENTS = 20
_PLACE = ("id", "kind", "at", "last_answer", "keeps")


def load(course: Course, components: Collection[int], learners: Q, *, are_few: bool) -> History:
    """`learners` is a condition on a `learner` column, and empty for everyone."""
    changes: dict[int, dict[str, Any]] = {}
    items = _tagged(course, components, learners if are_few else Q(), changes)
    actions = Action.objects.filter(
        Q(course=course) & ~Q(kind__in=[Kind.TAG, Kind.GRADING]) | Q(course=None),
        Q(undone_at=None) | Q(ended_at__isnull=False),
        Q(component=None) | Q(component__in=components),
        learners | Q(learner=None) if learners else Q(),
    )
    ends = {}
    more = ("item", "component", "learner", "ended_at", "ended_answer")
    for *place, item, component, learner, ended_at, ended_answer in bulk.raw_rows(
        actions.values_list(*_PLACE, *more)
    ):
        parts = changes.setdefault(place[0], dict(zip(_PLACE, place, strict=True)))
        parts |= {"voided": item, "component": component, "learners": [learner] if learner else []}
        if ended_at is not None:
            ends[place[0]] = {"id": place[0], "kind": place[1], "at": ended_at, "last_answer": ended_answer}

    kinds = {parts["kind"] for parts in changes.values() if not parts.get("learners")}
    own = Q(component__in=components)
    if Kind.RESTART in kinds:
        restarted = Restarted.objects.filter(learners, action__in=actions.filter(kind=Kind.RESTART))
        for pk, learner in bulk.raw_rows(restarted.values_list("action", "learner")):
            changes.get(pk, {"learners": []})["learners"].append(learner)
    if kinds & {Kind.RULE, Kind.IMPORT}:
        revisions = RuleRevision.objects.filter(own | Q(component=None) & (Q(course=course) | Q(course=None)))
        for pk, *scope, digest in bulk.raw_rows(
            revisions.values_list("action", "course", "component", "digest")
        ):
            changes.get(pk, {}).setdefault("rules", {})[tuple(scope)] = digest
    if kinds:
        recorded = RecordedMastery.objects.filter(own, learners)
        columns = ("action", "undoing", "component", "learner", "mastered", "at")
        for pk, undoing, *pair, mastered, at in bulk.raw_rows(recorded.values_list(*columns)):
            entry = (ends if undoing else changes).get(pk, {})
            entry.setdefault("recorded", {})[tuple(pair)] = sortable(at) if mastered else None

    found = [Change(**parts) for parts in changes.values()]
    found = [history.undone(change) if change.id in ends else change for change in found]
    found += [Change(**parts, is_end=True) for parts in ends.values()]
    found.sort(key=lambda change: (change.at, change.id, change.is_end))
    return History(course.pk, to_microseconds(course.opened_at), items, found)


def _tagged(
    course: Course, components: Collection[int], learners: Q, changes: dict[int, dict[str, Any]]
) -> dict[int, Training]:
    """What the items train before any change. Their taggings are added to `changes`."""
    own = Tag.objects.filter(component__in=components)
    taggings = Tagging.objects.filter(action__course=course)
    if learners:
        answered = Answer.everything.filter(learners).values("item")
        taggings = taggings.filter(item__in=answered)
        own = Tag.objects.filter(item__in=answered) if len(components) > _FEW_COMPONENTS else own
    elif len(components) <= _FEW_COMPONENTS:
        taggings = taggings.filter(
            Q(item__in=Tagging.objects.filter(component__in=components).values("item"))
            | Q(item__named__regex=f"(^|,)({'|'.join(map(str, components))})(,|$)")
        )
    trained = defaultdict(set)
    for item, component in bulk.raw_rows(own.values_list("item", "component")):
        trained[item].add(component)
    alike, ids_in = cache(Training), cache(named_ids)  # most items train what many others do
    items = {item: alike(frozenset(ids)) for item, ids in trained.items()}
    for item, later, (named, *place) in tags.by_change(
        taggings, "item__named", *(f"action__{n}" for n in _PLACE)
    ):
        if place[0] not in changes:
            changes[place[0]] = dict(zip(_PLACE, place, strict=True), tags={})
        items[item], changes[place[0]]["tags"][item] = alike(ids_in(named)), later
    return items
