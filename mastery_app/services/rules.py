"""Change rules. Each change is audited and replays the progress that it affects, all or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mastery_app.core.rule import MasteryRule
from mastery_app.models import Action, Component, Course, Rule, RuleRevision
from mastery_app.services import backends, catalog, locks, replay, setup


@dataclass(frozen=True)
class RuleChange:
    """For the site if `course` is None, and for the whole course if `component` is None."""

    course: Course | None
    component: Component | None
    rule: MasteryRule | None  # None removes the rule, so that the wider one applies

    @property
    def scope(self) -> str:
        return Rule.scope_of(getattr(self.course, "pk", None), getattr(self.component, "pk", None))


def apply(
    changes: Sequence[RuleChange], *, keep_earned: bool = True, actor: Any = None, reason: str = ""
) -> Action | None:
    """Returns the audit entry, or None if every rule already was as asked."""
    for change in changes:
        if change.rule:
            change.rule.ensure_sound()
    return locks.retrying(lambda: _apply(changes, keep_earned, actor, reason))


def apply_by_keys(
    course_key: str | None, component_key: str | None, rule: MasteryRule | None, **how: Any
) -> Action | None:
    """Creates the course and the component on first use."""

    def work(course: Course) -> Action | None:
        component = None
        if component_key is not None:
            component = Component.objects.get(
                pk=catalog.ensure_components(course, [component_key])[component_key]
            )
        return apply([RuleChange(course, component, rule)], **how)

    return (
        apply([RuleChange(None, None, rule)], **how)
        if course_key is None
        else setup.in_course(course_key, work)
    )


def in_force(course_key: str | None, component_key: str | None) -> MasteryRule:
    component = Component.objects.filter(course__key=course_key, key=component_key).first()
    return backends.rule_for(component.rule_digest if component else catalog.inherited_digest(course_key))


def _apply(changes: Sequence[RuleChange], keep_earned: bool, actor: Any, reason: str) -> Action | None:
    named = {change.course for change in changes}
    courses = (
        Course.objects.all() if None in named else Course.objects.filter(pk__in=[c.pk for c in named if c])
    )
    locks.lock_courses(courses)
    current = {
        rule.scope: rule.revision
        for rule in Rule.objects.filter(scope__in=[change.scope for change in changes]).select_related(
            "revision"
        )
    }
    digests = {change.scope: backends.digest_of(change.rule) if change.rule else "" for change in changes}
    changes = [
        c for c in changes if digests[c.scope] != (current[c.scope].digest if c.scope in current else "")
    ]
    if not changes:
        return None
    action = Action.objects.create(
        kind=Action.Kind.RULE,
        course=changes[0].course if len(named) == 1 else None,
        actor=actor,
        reason=reason,
    )
    for change in changes:
        _revise(change, digests[change.scope], current.get(change.scope), action)
    shifts = [bring_in_line(course, keep_for=action if keep_earned else None) for course in courses]
    action.details = {"keep_earned": keep_earned} | {
        name: sum(len(getattr(shift, name)) for shift in shifts) for name in ("gained", "lost", "kept")
    }
    action.save(update_fields=["details"])
    return action


def _revise(change: RuleChange, digest: str, previous: RuleRevision | None, action: Action) -> None:
    place = {"course": change.course, "component": change.component}
    spec = change.rule.spec() if change.rule else None
    revision = RuleRevision.objects.create(
        **place, spec=spec, digest=digest, previous=previous, action=action
    )
    if change.rule:
        Rule.objects.update_or_create(scope=change.scope, defaults={**place, "revision": revision})
    else:
        Rule.objects.filter(scope=change.scope).delete()


def out_of_line(course: Course) -> list[Component]:
    """The components whose progress follows another rule than it should, each with the right digest set."""
    inherited = Rule.inherited_digest(course.pk)
    own = dict(Rule.objects.filter(component__course=course).values_list("component", "revision__digest"))
    found = []
    for component in course.components.order_by("pk"):
        if component.rule_digest != (digest := own.get(component.pk, inherited)):
            component.rule_digest = digest
            found.append(component)
    return found


def bring_in_line(course: Course, *, keep_for: Action | None) -> replay.Shift:
    """Put the rules in force and replay, holding the course's lock."""
    components = out_of_line(course)
    if components:
        locks.lock_whole_course(course)
        Component.objects.bulk_update(components, ["rule_digest"], batch_size=200)
    return replay.replay(components, keep_for=keep_for)


def heal(course: Course) -> None:
    """Catch components that missed a rule: made in bulk by the host, or while the site's rule changed."""

    def work() -> None:
        locks.lock_course(course)
        bring_in_line(course, keep_for=Action.objects.create(kind=Action.Kind.RULE, course=course))

    if out_of_line(course):
        locks.retrying(work)
