"""Mastery that a rule change would have kept, had an action that is now undone not hidden it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from django.db.models import Q

from mastery_app.core.errors import InvalidInputError
from mastery_app.core.standing import EARNED
from mastery_app.models import Action, Component, RuleRevision
from mastery_app.models.fields import to_microseconds
from mastery_app.services import backends, log, replay


def keep_uncovered(undone: Action, components: Iterable[Component], learners: log.Learners) -> None:
    """Record it as kept by those changes. The caller holds the locks, and replays afterwards."""
    for component in components:
        reading = log.Reading([component], learners)
        for change, digest in _changes_after(undone, component):
            with suppress(InvalidInputError):  # that rule's criterion is no longer installed
                practice = reading.practice(backends.rule_for(digest), [component])
                so_far = practice.log.where(practice.log.at <= to_microseconds(change.created_at))
                then = replay.standings_under(reading, [component], replace(practice, log=so_far))
                earned = {pair: found.mastered_at for pair, found in then.items() if found.source == EARNED}
                replay.keep(reading, earned, replay.recompute(reading), change)


def _changes_after(undone: Action, component: Component) -> list[tuple[Action, str]]:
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
        if change.pk > undone.pk and before != in_force and not change.undone_at:
            found = [*found, (change, before)] if change.details.get("keep_earned", True) else []
    return found
