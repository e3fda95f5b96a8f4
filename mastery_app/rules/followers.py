"""A target gives each component its own rule only to hold its fit. Those still follow the wider rule."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db.models import Q

from mastery_app.core.criteria import Calibrated
from mastery_app.core.rule import MasteryRule
from mastery_app.core.rulebook import SITE, Scope
from mastery_app.models import Component, Rule
from mastery_app.rules import backends, stand_ins


def has_target(rule: MasteryRule) -> bool:
    return isinstance(rule.criterion, Calibrated)


def with_fit(rule: MasteryRule, params: Mapping[str, Any]) -> MasteryRule:
    return replace(rule, criterion=type(rule.criterion)(**params))


def follows(own: MasteryRule, wider: MasteryRule) -> bool:
    return has_target(own) and own.spec() | {"params": {}} == wider.spec() | {"params": {}}


def moved_along(revised: Mapping[Scope, MasteryRule | None]) -> dict[Component, MasteryRule | None]:
    """What becomes of the followers of rules that are revised: another target, or no rule of their own."""
    courses = {course for course, component in revised if component is None}
    if not courses:
        return {}
    before = Rule.book(Q(course__isnull=False) if SITE in revised else Q(course__in=courses))
    backends.remember(filter(None, revised.values()))
    after = before.revised({scope: backends.digest_of(r) if r else "" for scope, r in revised.items()})
    reached = {
        (course, component): digest
        for (course, component), digest in before.digests.items()
        if component and (course, component) not in revised
        if before.holding(course) != after.holding(course)
        and has_target(stand_ins.rule_for(before.holding(course)))
    }
    rules = stand_ins.rules_for(reached.values())
    found: dict[int, MasteryRule | None] = {}
    for (course, component), digest in reached.items():
        old, new = (stand_ins.rule_for(book.holding(course)) for book in (before, after))
        if follows(rules[digest], old):
            found[component] = with_fit(new, rules[digest].criterion.params) if has_target(new) else None
    components = Component.objects.select_related("course").in_bulk(found)
    return {component: found[pk] for pk, component in components.items()}
