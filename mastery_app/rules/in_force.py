"""The rules in force. `Rule` and `Component.rule_digest` are a cache, which only this module fills.

The truth is the newest revision of each scope among the changes that are not undone.
"""

from collections.abc import Iterable, Mapping
from typing import Protocol

from django.db.models import Q, QuerySet

from mastery_app import catalog
from mastery_app.core.rule import MasteryRule
from mastery_app.core.rulebook import Scope
from mastery_app.models import Action, Component, Course, Rule, RuleRevision
from mastery_app.rules import backends
from mastery_app.storage import bulk


class HasRule(Protocol):
    @property
    def rule_digest(self) -> str: ...


def for_learner(component: HasRule, learner_id: int) -> MasteryRule:
    """What `Rulebook.holding_each` gives the fold, from the cache. So far a class shares its rule."""
    return backends.rule_for(component.rule_digest)


def at(course_key: str | None, component_key: str | None) -> MasteryRule:
    component = Component.objects.filter(course__key=course_key, key=component_key).first()
    return backends.rule_for(component.rule_digest if component else catalog.inherited_digest(course_key))


def differing(courses: QuerySet[Course], revised: Mapping[Scope, str]) -> dict[Component, str]:
    """By course, the components that would get another rule than they have, each with its digest."""
    book = Rule.book(Q(course__in=courses)).revised(revised)
    components = Component.objects.filter(course__in=courses).defer("description").order_by("course", "pk")
    return {c: digest for c in components if (digest := book.holding(c.course_id, c.pk)) != c.rule_digest}


def assign(digests: Mapping[Component, str]) -> None:
    """The caller holds the locks of their courses and learners, and folds these components again."""
    for digest in set(digests.values()):
        for batch in bulk.batched((c.pk for c in digests if digests[c] == digest), bulk.IDS_PER_QUERY):
            Component.objects.filter(pk__in=batch).update(rule_digest=digest)


def refresh(action: Action) -> None:
    """Set the `Rule` of each scope that this change revised, now that it is made or undone."""
    scopes = list(action.rule_revisions.values_list("course", "component"))
    for batch in bulk.batched(scopes, bulk.PAIRS_PER_QUERY):
        revisions = RuleRevision.objects.filter(_among(batch), action__undone_at=None)
        rows = revisions.order_by("action__at", "action").values_list("course", "component", "pk", "digest")
        newest = {(course, component): (pk, digest) for course, component, pk, digest in rows}
        Rule.objects.filter(scope__in=[Rule.scope_of(*scope) for scope in batch]).delete()
        Rule.objects.bulk_create(
            Rule(
                scope=Rule.scope_of(*scope),
                course_id=scope[0],
                component_id=scope[1],
                revision_id=newest[scope][0],
            )
            for scope in batch
            if scope in newest and newest[scope][1]
        )


def _among(scopes: Iterable[Scope]) -> Q:
    """These scopes, and perhaps the site's."""
    courses = {course for course, component in scopes if component is None}
    wide = Q(component=None) & (Q(course=None) | Q(course__in=courses - {None}))
    return wide | Q(component__in=[component for _course, component in scopes if component])
