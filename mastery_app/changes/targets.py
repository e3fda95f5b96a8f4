"""The rule changes that set a target, or bring its fit up to date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mastery_app import inputs
from mastery_app.catalog.outline import Outline
from mastery_app.changes.drafts import RuleChange
from mastery_app.core import drift
from mastery_app.core.criteria import Calibrated
from mastery_app.core.rule import MasteryRule
from mastery_app.models import Component, Course, Rule
from mastery_app.rules import backends, followers, stand_ins

DEFAULT = Calibrated.threshold.default

Params = Mapping[str, float]


@dataclass(frozen=True)
class Fit:
    """What a night learned. The empty one stands for the shipped defaults."""

    by_key: Mapping[str, Params] = field(default_factory=dict)  # of the components that have answers
    unseen: Params | None = None  # for any other
    answers: Mapping[int, int] = field(default_factory=dict)  # behind it, by course id
    made_for: int | None = None  # a course's id
    drift: Mapping[str, Mapping[str, bool]] = field(default_factory=dict)  # as `Targets.drift` gave it


def clean_accuracy(accuracy: object) -> float:
    return inputs.cleaned({"accuracy": Calibrated.threshold.clean}, {"accuracy": accuracy})["accuracy"]


class Targets:
    """One course's rules as they stand, and a fit to put in them. A component of None is the course."""

    def __init__(self, course: Course, fit: Fit) -> None:
        self.course, self.fit = course, fit
        self._aimed: dict[tuple[MasteryRule, float], MasteryRule] = {}

    @cached_property
    def components(self) -> list[Component]:
        return Outline.of(self.course).topics

    @cached_property
    def _with_own_rule(self) -> set[int | None]:
        return set(Rule.objects.filter(course=self.course).values_list("component", flat=True))

    @cached_property
    def _wider(self) -> MasteryRule:
        stand_ins.rules_for(component.rule_digest for component in self.components)  # in one query
        return stand_ins.rule_for(Rule.inherited_digest(self.course.pk))

    def rule(self, component: Component | None) -> MasteryRule:
        wider = self._wider
        return stand_ins.rule_for(component.rule_digest) if component else wider

    def accuracy(self, component: Component | None = None) -> float | None:
        """The target in force, if the rule has one."""
        rule = self.rule(component)
        return rule.threshold if followers.has_target(rule) else None

    def inherits(self, component: Component) -> bool:
        return component.pk not in self._with_own_rule

    def params(self, component: Component | None) -> Params:
        """The fit's. Where it knows nothing, those that a rule holds already are better than the defaults."""
        if component and component.key in self.fit.by_key:
            return self.fit.by_key[component.key]
        if component and (self.inherits(component) or not self.accuracy(component)):
            return self.params(None)
        if self.fit.unseen and not component:
            return self.fit.unseen
        return (self.rule(component).criterion if self.accuracy(component) else Calibrated()).params

    def offered(self, component: Component | None, accuracy: float) -> MasteryRule:
        """With the answer values, the retry interval and the levels of the rule in force."""
        current = self.rule(component)
        if (current, accuracy) not in self._aimed:
            aimed = current
            if self.accuracy(component) != accuracy:
                own: dict[str, Any] = {"criterion": Calibrated.name, "threshold": accuracy}
                kept = {name: current.spec()[name] for name in ("values", "retry_interval")}
                aimed = backends.build_rule(own | kept).with_levels_of(current)
            self._aimed[current, accuracy] = aimed
        aimed, params = self._aimed[current, accuracy], self.params(component)
        return aimed if aimed.criterion.params == params else followers.with_fit(aimed, params)

    def setting(self, accuracy: float, components: Sequence[Component] = ()) -> list[RuleChange]:
        """Without components it is for all of them, and for the course, whose rule later ones get."""
        if components:
            return [RuleChange(self.course, each, self.offered(each, accuracy)) for each in components]
        wide = RuleChange(self.course, None, self.offered(None, accuracy))
        own = self.setting(accuracy, self.components) if self.components else []
        return [
            wide,
            *(RuleChange(c.course, c.component, None) if c.digest == wide.digest else c for c in own),
        ]

    def fitted_for(self, wider: MasteryRule) -> list[RuleChange]:
        """For a course's new rule with a target: the same for each component under it, with its own fit."""
        known = (each for each in self.components if self.inherits(each) and each.key in self.fit.by_key)
        return [RuleChange(self.course, each, followers.with_fit(wider, self.params(each))) for each in known]

    def updates(self) -> list[RuleChange]:
        """For the rules whose fit has moved enough to matter. Each keeps its own target."""
        drifts = self.drift()
        moved: list[Component | None] = [c for c in self.components if any(drifts.get(c.key, {}).values())]
        if None in self._with_own_rule and self._has_drifted(None):
            moved.insert(0, None)
        return [
            RuleChange(self.course, each, self.offered(each, self.rule(each).threshold)) for each in moved
        ]

    def drift(self) -> dict[str, dict[str, bool]]:
        """By a component's key and then its rule's digest. Simulating that is too slow for a page."""
        found = {}
        for each in self.components:
            if each.key in self.fit.by_key:
                known = self.fit.drift.get(each.key, {}).get(each.rule_digest)
                found[each.key] = {each.rule_digest: self._has_drifted(each) if known is None else known}
        return found

    def _has_drifted(self, place: Component | None) -> bool:
        accuracy, frozen = self.accuracy(place), self.rule(place).criterion.params
        return bool(accuracy and drift.matters(frozen, self.params(place), accuracy))
