"""Changes that are yet to be previewed or applied, checked as far as that needs no lock."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from mastery_app import catalog, inputs
from mastery_app.catalog import groups
from mastery_app.catalog.removed import Removal
from mastery_app.core.rule import MasteryRule
from mastery_app.core.rulebook import Scope
from mastery_app.core.training import Training
from mastery_app.models import Action, Component, Course, Item, Learner
from mastery_app.rules import backends, followers

LONGEST_REASON = 1000

Kind = Action.Kind


@dataclass(frozen=True)
class RuleChange:
    """For the site if `course` is None, and for the whole course if `component` is None."""

    course: Course | None
    component: Component | None
    rule: MasteryRule | None  # None removes the rule, so that the wider one applies

    @property
    def scope(self) -> Scope:
        return getattr(self.course, "pk", None), getattr(self.component, "pk", None)

    @cached_property
    def digest(self) -> str:
        return backends.digest_of(self.rule) if self.rule else ""


@dataclass(frozen=True, kw_only=True)
class Draft:
    kind: str
    course: Course | None  # None for the site, or for several
    actor_id: Any = None
    reason: str = ""
    keeps: bool = True
    rules: Sequence[RuleChange] = ()
    tags: Mapping[int, Training] = field(default_factory=dict)  # by item
    unlisted: Sequence[Component] = ()  # for a preview only: topics that applying it would create
    removal: Removal | None = None
    item: Item | None = None  # to void
    component: Component | None = None  # to grant, revoke or restart
    learner: Learner | None = None  # None restarts the class, or `cohort`
    cohort: str = ""


def rules(changes: Sequence[RuleChange], *, keep_earned: bool = True, **signature: Any) -> Draft:
    for rule in {change.rule for change in changes if change.rule}:
        rule.ensure_sound()
    groups.refuse_groups("component", {c.component.pk for c in changes if c.component and c.rule})
    courses = {change.course for change in changes}
    course = courses.pop() if len(courses) == 1 else None
    latest = list({change.scope: change for change in changes}.values())
    along = followers.moved_along({change.scope: change.rule for change in latest})
    latest += [RuleChange(component.course, component, rule) for component, rule in along.items()]
    return Draft(kind=Kind.RULE, course=course, rules=latest, keeps=bool(keep_earned), **signed(**signature))


def tagging(
    course: Course, components: Mapping[int, Collection[int]], *, keep_earned: bool = True, **signature: Any
) -> Draft:
    """By item. From then on these outrank the components that answers name."""
    tags = {item: Training(frozenset(ids), pinned=True) for item, ids in components.items()}
    return Draft(kind=Kind.TAG, course=course, tags=tags, keeps=bool(keep_earned), **signed(**signature))


def voiding(item: Item, *, keep_earned: bool = True, **signature: Any) -> Draft:
    fields = signed(**signature, needs_reason=True)
    return Draft(kind=Kind.VOID, course=item.course, item=item, keeps=bool(keep_earned), **fields)


def intervention(
    kind: str, component: Component, learner: Learner | None, *, cohort: str = "", **signature: Any
) -> Draft:
    """A grant, a revocation or a restart. Only a restart may leave the learner out."""
    fields = signed(**signature, needs_reason=True)
    return Draft(
        kind=kind, course=component.course, component=component, learner=learner, cohort=cohort, **fields
    )


def signed(*, actor: Any = None, reason: object = "", needs_reason: bool = False) -> dict[str, Any]:
    """Who makes or undoes a change, and why."""

    def clean_reason(value: object) -> str:
        if not needs_reason <= len(text := inputs.clean_text(value).strip()) <= LONGEST_REASON:
            raise ValueError(_("Give a reason, in at most %d characters.") % LONGEST_REASON)
        return text

    cleaners = {"actor": inputs.optional(inputs.clean_user), "reason": clean_reason}
    given = inputs.cleaned(cleaners, {"actor": actor, "reason": reason})
    if given["actor"] is not None:
        catalog.require_user(given["actor"])
    return {"actor_id": given["actor"], "reason": given["reason"]}
