"""Look again at what rule changes kept, once something that came before them has been undone."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import groupby

from django.db.models import Q

from mastery_app.core import progress as standing
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.practice import Pair
from mastery_app.models import Action, Component, Override, RuleRevision
from mastery_app.models.fields import to_microseconds
from mastery_app.progress import log, replay
from mastery_app.rules import backends
from mastery_app.storage import bulk


def keep_uncovered(undone: Action, components: Iterable[Component], learners: log.Learners) -> None:
    """Keep mastery that the action hid from later changes. The caller locks, and replays afterwards."""
    for component in components:
        reading = log.Slice([component], learners)
        for change, earned in _earned_before_changes(reading, undone.created_at):
            replay.keep(reading, earned, replay.recompute(reading), change)


def drop_unfounded(components: Iterable[Component], since: datetime) -> None:
    """Drop kept mastery that rested on answers added then and now removed. The caller locks and replays."""
    for component in components:
        for change, earned in _earned_before_changes(log.Slice([component]), since):
            kept = change.overrides.filter(component=component, kind=Override.Kind.KEPT)
            unfounded = [
                pk for pk, who in kept.values_list("pk", "learner") if (component.pk, who) not in earned
            ]
            for batch in bulk.batched(unfounded, bulk.IDS_PER_QUERY):
                Override.objects.filter(pk__in=batch).delete()


def _earned_before_changes(
    reading: log.Slice, since: datetime
) -> Iterator[tuple[Action, dict[Pair, int | None]]]:
    """Each later change of the one component's rule, with who had met the rule that it replaced, and when."""
    [component] = reading.components
    for change, digest in _changes_after(since, component):
        with suppress(InvalidInputError):  # that rule's criterion is no longer installed
            practice = reading.practice(backends.rule_for(digest), [component])
            so_far = practice.log.where(practice.log.at <= to_microseconds(change.created_at))
            by_answers = {pair: replace(found, held=None) for pair, found in reading.adjustments.items()}
            then = standing.replay(replace(practice, log=so_far), by_answers)
            yield change, {pair: found.mastered_at for pair, found in then.items() if found.mastered}


def _changes_after(since: datetime, component: Component) -> list[tuple[Action, str]]:
    """The later changes of the component's rule that kept mastery, each with the rule that it replaced."""
    revisions = RuleRevision.objects.filter(
        Q(component=component) | Q(component=None) & (Q(course=component.course_id) | Q(course=None))
    )
    by_narrowness, in_force = ["", "", ""], ""
    found: list[tuple[Action, str]] = []
    for change, same in groupby(revisions.select_related("action").order_by("pk"), lambda each: each.action):
        for revision in same:
            by_narrowness[bool(revision.course_id) + bool(revision.component_id)] = revision.digest
        before, in_force = in_force, next(filter(None, reversed(by_narrowness)), "")
        if change.created_at >= since and before != in_force and not change.undone_at:
            found = [*found, (change, before)] if change.details.get("keep_earned", True) else []
    return found
