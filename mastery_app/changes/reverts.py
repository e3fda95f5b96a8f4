"""Take a rule change back.

Learners return to where they were: mastery that the change took comes back, and mastery that it handed out
goes. What they have earned by answering since is kept, unless the caller says otherwise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
from django.db.models import QuerySet, Value
from django.utils import timezone
from django.utils.translation import gettext as _

from mastery_app.advice import previews
from mastery_app.changes import rulebook
from mastery_app.changes.rulebook import RuleChange
from mastery_app.core.errors import MasteryError
from mastery_app.core.practice import Pair
from mastery_app.core.times import NO_TIME, sortable
from mastery_app.models import Action, Component, Override, ShelvedOverride, Windfall
from mastery_app.models.fields import to_microseconds
from mastery_app.progress import log, replay
from mastery_app.rules import backends
from mastery_app.storage import bulk, locks

_KEPT = Override.Kind.KEPT.value


@dataclass
class Plan:
    gained: list[Pair] = field(default_factory=list)
    handed_out: list[Pair] = field(default_factory=list)  # by the change, and not earned since: it goes
    earned: list[Pair] = field(default_factory=list)  # does not meet the earlier rule: it goes unless kept
    keep: dict[Pair, int] = field(default_factory=dict)  # with its time; also where it would only come later
    left_out: int = 0  # components


def changes_back(action: Action) -> list[RuleChange]:
    """Raises MasteryError, with the reason, if the change cannot be reverted."""
    if not Action.objects.filter(pk=action.pk, undone_at=None).exists():
        raise MasteryError(_("This change has been reverted already."))
    revisions = list(action.rule_revisions.select_related("course", "component", "previous").order_by("pk"))
    if not revisions:
        raise MasteryError(_("This entry changed no rule that still exists, so there is nothing to revert."))
    earlier = backends.rules_for(each.previous.digest for each in revisions if each.previous)
    changes = [
        RuleChange(each.course, each.component, earlier[each.previous.digest] if each.previous else None)
        for each in revisions
    ]
    digests = rulebook.digests_by_scope(rulebook.courses_of(changes))
    if any(digests.get(c.scope, "") != each.digest for c, each in zip(changes, revisions, strict=True)):
        raise MasteryError(_("One of these rules has been changed again since. Revert that change first."))
    return changes


def touched(action: Action, changes: Sequence[RuleChange]) -> previews.Rules:
    """The components to replay, by course, with the rule that each will have."""
    kept_on = Component.objects.filter(pk__in=action.overrides.values("component"))
    shelved_on = Component.objects.filter(pk__in=_shelved(action).values("component"))
    after = previews.in_force([*kept_on, *shelved_on]) | rulebook.rules_after(changes)
    return dict(sorted(after.items(), key=lambda entry: (entry[0].course_id, entry[0].pk)))


def preview(action: Action) -> Plan:
    """For enrolled learners. Nothing is written."""
    after = touched(action, changes_back(action))
    shown = previews.within_limit(list(after))
    plan = Plan(left_out=len(after) - len(shown))
    for reading in previews.readings(shown):
        _extend(plan, action, reading, after)
    return plan


def revert(action: Action, *, keep_earned: bool = True, actor: Any = None, reason: str = "") -> Action:
    """Returns the revert's own audit entry, which can be reverted in its turn."""
    courses = rulebook.courses_of(changes_back(action))

    def work() -> Action:
        locks.lock_courses(courses)
        changes = changes_back(action)
        after = touched(action, changes)
        by_course = {pk: list(same) for pk, same in groupby(after, lambda component: component.course_id)}
        plans = {course: Plan() for course in courses.all() if course.pk in by_course}
        for course, plan in plans.items():
            locks.lock_whole_course(course)
            for batch in log.batches(by_course[course.pk]) if keep_earned else ():
                _extend(plan, action, log.Slice(batch), after)
        back = rulebook.record(changes, actor, reason)
        assert back  # the change differed from what came before it
        _undo(action, actor)
        shifts = {}
        for course, plan in plans.items():
            rows = [(*pair, _KEPT, None if at == NO_TIME else at, back.pk) for pair, at in plan.keep.items()]
            bulk.insert_rows(Override, ("component", "learner", "kind", "at", "action"), rows)
            rulebook.put_in_force(course)
            shifts[course] = replay.replay(c for c in course.components.order_by("pk") if c in after)
            shifts[course].kept = plan.earned
        rulebook.conclude(back, shifts, keep_earned=keep_earned, reverts=action.pk)
        return back

    return locks.retrying(work)


def _shelved(action: Action) -> QuerySet[ShelvedOverride]:
    return ShelvedOverride.objects.filter(action=action)


def _undo(action: Action, actor: Any) -> None:
    Action.objects.filter(pk=action.pk).update(undone_at=timezone.now(), undone_by=actor)
    shelved = _shelved(action).values_list("override_id", "component", "learner", "at", "kept_by")
    rows = [(*row, _KEPT) for row in bulk.raw_rows(shelved)]
    bulk.insert_rows(Override, ("id", "component", "learner", "at", "action", "kind"), rows)
    _shelved(action).delete()


def _extend(plan: Plan, action: Action, reading: log.Slice, after: previews.Rules) -> None:
    changed_at = to_microseconds(action.created_at)
    then = previews.standings(previews.practices(reading, after), _overrides_without(action, reading))
    now = previews.mastered_now(reading)
    windfalls = Windfall.objects.filter(action=action, component__in=reading.components).values_list(
        "component", "learner"
    )
    handed_out = set(bulk.raw_rows(windfalls))
    met_since = _met_since(reading, changed_at) if handed_out else {}
    plan.gained += [pair for pair, found in then.items() if found.mastered and pair not in now]
    for pair, at in now.items():
        stays = pair in then and then[pair].mastered
        since = met_since.get(pair) if pair in handed_out else at
        if not stays:
            (plan.handed_out if since is None else plan.earned).append(pair)
        if since is not None and (not stays or changed_at < since < sortable(then[pair].mastered_at)):
            plan.keep[pair] = since


def _overrides_without(action: Action, reading: log.Slice) -> list[tuple[int, int, str, int]]:
    """In their order, with those that the change shelved in place of those that it added."""
    at = bulk.microseconds("at")
    others = previews.overrides(reading).exclude(action=action)
    shelved = _shelved(action).filter(
        log.of_learners(reading.learners), component__in=reading.components, kept_by__undone_at=None
    )
    rows = [
        *bulk.raw_rows(others.values_list("id", "component", "learner", "kind", at)),
        *bulk.raw_rows(shelved.values_list("override_id", "component", "learner", Value(_KEPT), at)),
    ]
    return [row[1:] for row in sorted(rows)]


def _met_since(reading: log.Slice, moment: int) -> dict[Pair, int]:
    """When each learner first met the rule in force with an answer given after that moment."""
    found: dict[Pair, int] = {}
    for digest, components in reading.by_rule():
        try:
            practice = reading.practice(backends.rule_for(digest), components)
            met = practice.met & (practice.answers.at > moment)
        except MasteryError:
            continue  # a rule that cannot run must not block its own revert
        answers = practice.answers
        rows = np.flatnonzero(met)[::-1]  # so that the earliest is written last
        pairs = zip(answers.component[rows].tolist(), answers.learner[rows].tolist(), strict=True)
        found.update(zip(pairs, answers.at[rows].tolist(), strict=True))
    return found
