"""Change rules. Each change is audited and replays the progress that it affects, all or nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from mastery_app import catalog
from mastery_app.catalog import setup
from mastery_app.core.rule import MasteryRule
from mastery_app.host import get_host
from mastery_app.models import (
    Action,
    Component,
    Course,
    Override,
    Rule,
    RuleRevision,
    ShelvedOverride,
    Windfall,
)
from mastery_app.progress import replay
from mastery_app.rules import backends
from mastery_app.storage import bulk, locks


@dataclass(frozen=True)
class RuleChange:
    """For the site if `course` is None, and for the whole course if `component` is None."""

    course: Course | None
    component: Component | None
    rule: MasteryRule | None  # None removes the rule, so that the wider one applies

    @property
    def scope(self) -> str:
        return Rule.scope_of(getattr(self.course, "pk", None), getattr(self.component, "pk", None))

    @cached_property
    def digest(self) -> str:
        return backends.digest_of(self.rule) if self.rule else ""


def apply(
    changes: Sequence[RuleChange], *, keep_earned: bool = True, actor: Any = None, reason: str = ""
) -> Action | None:
    """Returns the audit entry, or None if every rule already was as asked.

    Without `keep_earned`, only those who meet the new rule, or were granted mastery, have it afterwards.
    """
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


def courses_of(changes: Sequence[RuleChange]) -> QuerySet[Course]:
    named = {change.course for change in changes}
    return Course.objects.all() if None in named else Course.objects.filter(pk__in=[c.pk for c in named if c])


def digests_by_scope(courses: QuerySet[Course]) -> dict[str, str]:
    """Of the site's rule, and of those that these courses and their components have."""
    found = Rule.objects.filter(Q(course=None) | Q(course__in=courses))
    return dict(found.values_list("scope", "revision__digest"))


def rules_after(changes: Sequence[RuleChange]) -> dict[Component, MasteryRule]:
    """The components whose rule these changes would replace, by course, with the rule that each would get."""
    courses = courses_of(changes)
    digests = digests_by_scope(courses) | {change.scope: change.digest for change in changes}
    found = {}
    for component in Component.objects.filter(course__in=courses).order_by("course", "pk"):
        scopes = Rule.scope_of(None, component.pk), Rule.scope_of(component.course_id), Rule.scope_of()
        if (digest := next(filter(None, map(digests.get, scopes)), "")) != component.rule_digest:
            found[component] = digest
    known = {change.digest: change.rule for change in changes if change.rule}
    known |= backends.rules_for(set(found.values()) - known.keys())
    return {component: known[digest] for component, digest in found.items()}


def _apply(changes: Sequence[RuleChange], keep_earned: bool, actor: Any, reason: str) -> Action | None:
    courses = courses_of(changes)
    locks.lock_courses(courses)
    action = record(changes, actor, reason)
    if action:
        shifts = {}
        for course in courses:
            components = put_in_force(course)
            if not keep_earned:
                _shelve_kept(components, action)
            shifts[course] = replay.replay(components, keep_for=action if keep_earned else None)
        conclude(action, shifts, keep_earned=keep_earned)
    return action


def record(changes: Sequence[RuleChange], actor: Any, reason: str) -> Action | None:
    """Write the revisions and their audit entry, holding the courses' locks. The caller replays."""
    digests = digests_by_scope(courses_of(changes))
    latest = {change.scope: change for change in changes}.values()
    changes = [change for change in latest if change.digest != digests.get(change.scope, "")]
    if not changes:
        return None
    action = Action.objects.create(
        kind=Action.Kind.RULE,
        course=changes[0].course if len({change.course for change in changes}) == 1 else None,
        actor=actor,
        reason=reason,
    )
    for batch in bulk.batched(changes, bulk.IDS_PER_QUERY):
        _revise(batch, action)
    return action


def conclude(action: Action, shifts: Mapping[Course, replay.Shift], **details: object) -> None:
    """Note what the change did. Like a preview, the counts are of enrolled learners."""
    counts = dict.fromkeys(("gained", "lost", "kept"), 0)
    for course, shift in shifts.items():
        bulk.insert_rows(
            Windfall, ("component", "learner", "action"), ((*p, action.pk) for p in shift.gained)
        )
        if shift.gained or shift.lost or shift.kept:
            enrolled = set(get_host().enrolled(course).values_list("pk", flat=True))
            for name in counts:
                counts[name] += sum(learner in enrolled for _component, learner in getattr(shift, name))
    action.details = details | counts
    action.save(update_fields=["details"])


def _shelve_kept(components: Sequence[Component], action: Action) -> None:
    for batch in bulk.batched(components, bulk.IDS_PER_QUERY):
        kept = Override.objects.filter(component__in=batch, kind=Override.Kind.KEPT)
        rows = list(bulk.raw_rows(kept.values_list("id", "component", "learner", "at", "action")))
        fields = ("override_id", "component", "learner", "at", "kept_by", "action")
        bulk.insert_rows(ShelvedOverride, fields, ((*row, action.pk) for row in rows))
        bulk.delete(kept)


def _revise(changes: Sequence[RuleChange], action: Action) -> None:
    rules = Rule.objects.filter(scope__in=[change.scope for change in changes])
    current = {rule.scope: rule for rule in rules}
    RuleRevision.objects.bulk_create(
        RuleRevision(
            course=change.course,
            component=change.component,
            spec=change.rule.spec() if change.rule else None,
            digest=change.digest,
            previous_id=getattr(current.get(change.scope), "revision_id", None),
            action=action,
        )
        for change in changes
    )
    # MySQL returns no ids from bulk_create.
    written = action.rule_revisions.order_by("-pk").values_list("pk", flat=True)[: len(changes)]
    revised = [
        Rule(
            pk=getattr(current.get(change.scope), "pk", None),
            scope=change.scope,
            course=change.course,
            component=change.component,
            revision_id=revision,
        )
        for change, revision in zip(changes, sorted(written), strict=True)
        if change.rule
    ]
    rules.delete()
    Rule.objects.bulk_create(revised)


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


def put_in_force(course: Course) -> list[Component]:
    """Give components their rules, holding the course's lock. Returns those that the caller must replay."""
    components = out_of_line(course)
    if components:
        locks.lock_whole_course(course)
        Component.objects.bulk_update(components, ["rule_digest"], batch_size=200)
    return components


def heal(course: Course) -> None:
    """Catch components that missed a rule: made in bulk by the host, or while the site's rule changed."""

    def work() -> None:
        locks.lock_course(course)
        replay.replay(
            put_in_force(course), keep_for=Action.objects.create(kind=Action.Kind.RULE, course=course)
        )

    if out_of_line(course):
        locks.retrying(work)
