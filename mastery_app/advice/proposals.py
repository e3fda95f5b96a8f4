"""Rules proposed from a course's own data: the advice, fitted models, and inputs such as the typical time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from mastery_app.advice import offers, targets
from mastery_app.changes.drafts import RuleChange
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.presets import DEFAULT_SPEC
from mastery_app.core.rule import MasteryRule
from mastery_app.core.values import ResponseTime
from mastery_app.models import Answer, Component, Course, Rule, Tag
from mastery_app.nightly import reports
from mastery_app.nightly.advice import fitted_model
from mastery_app.rules import backends, followers, stand_ins
from mastery_app.storage.arrays import read_columns

# The median of this many of the latest times is as good as that of all.
TIMES_SAMPLED = 20_000


@dataclass(frozen=True)
class Target:
    """Whose rule is meant: these components', or else the course's, or else the site's."""

    course: Course | None
    components: Sequence[Component] = ()

    @property
    def places(self) -> list[tuple[Course | None, Component | None]]:
        return [(component.course, component) for component in self.components] or [(self.course, None)]

    @property
    def only(self) -> Component | None:
        return self.components[0] if len(self.components) == 1 else None

    @cached_property
    def digests(self) -> list[str]:
        """Of the rule in force at each place."""
        digests = [component.rule_digest for component in self.components]
        return digests or [Rule.inherited_digest(getattr(self.course, "pk", None))]

    @cached_property
    def rules(self) -> list[MasteryRule]:
        found = stand_ins.rules_for(self.digests)
        return [found[digest] for digest in self.digests]

    @property
    def is_mixed(self) -> bool:
        return len(set(self.rules)) > 1

    @property
    def starting_spec(self) -> Mapping[str, Any]:
        """What a form starts from."""
        return DEFAULT_SPEC if isinstance(self.rules[0], stand_ins.StandIn) else self.rules[0].spec()

    def has_own_rule(self) -> bool:
        if self.components:
            own = Rule.objects.filter(course__in={component.course_id for component in self.components})
            return bool(set(own.values_list("component", flat=True)) & {c.pk for c in self.components})
        return Rule.objects.filter(scope=Rule.scope_of(getattr(self.course, "pk", None))).exists()

    def removal(self) -> list[RuleChange]:
        return [RuleChange(course, component, None) for course, component in self.places]


def changes(target: Target, spec: Mapping[str, Any], *, refit: bool) -> list[RuleChange]:
    """The rule for each place, with fitted inputs frozen in it.

    A typical time of None is taken from the place's answers. A criterion that uses item difficulties gets
    last night's with `refit`, and otherwise keeps those that the rule there holds.
    """
    needs_time = spec["values"].get(ResponseTime.name, {"median": 0})["median"] is None
    timeless = {name: params for name, params in spec["values"].items() if name != ResponseTime.name}
    plain = backends.build_rule({**spec, "values": timeless} if needs_time else spec)
    needs_difficulties = plain.criterion.uses_difficulty()
    fitted = _fitted_difficulties(target) if needs_difficulties and refit else {}
    found = []
    built: dict[str, MasteryRule] = {}
    for (course, component), current in zip(target.places, target.rules, strict=True):
        rule = plain
        if needs_time or needs_difficulties:
            own = dict(spec)
            if needs_time:
                own["values"] = timeless | {ResponseTime.name: {"median": _required_time(course, component)}}
            if needs_difficulties:
                own["difficulties"] = fitted.get(getattr(component, "pk", None)) or current.difficulties
            rule = backends.build_rule(own)
            rule = built.setdefault(backends.digest_of(rule), rule)
        found.append(RuleChange(course, component, rule))
    plain.ensure_sound()
    return _with_fitted_params(target, found)


def _with_fitted_params(target: Target, changes: list[RuleChange]) -> list[RuleChange]:
    """No form asks for these. A rule keeps those that it holds, and a new target takes the latest fit."""
    of_course, found = cache(targets.of_course), []
    for change, current in zip(changes, target.rules, strict=True):
        rule, course = change.rule, change.course
        assert rule
        criterion = rule.criterion
        if criterion.fitted_params() and criterion.name == current.criterion.name:
            rule = followers.with_fit(rule, criterion.params | current.criterion.fitted_params())
        elif course and followers.has_target(rule):
            rule = followers.with_fit(rule, of_course(course).params(change.component))
            found += [] if change.component else of_course(course).fitted_for(rule)
        found.append(RuleChange(course, change.component, rule))
    return found


def _required_time(course: Course | None, component: Component | None) -> float:
    answers = Answer.objects.all()
    if component:
        answers = answers.filter(item__in=Tag.objects.filter(component=component).values("item"))
    elif course:
        answers = answers.filter(item__in=course.items.values("pk"))
    if median := _median_time(answers):
        return median
    problem = _("No answer in “%s” has a response time yet. Enter the typical time yourself.")
    raise InvalidInputError({"median": problem % (component or course or _("Site default"))})


def _median_time(answers: QuerySet[Answer]) -> float | None:
    timed = answers.filter(retracted=False, response_time__gt=0).order_by("-pk")[:TIMES_SAMPLED]
    return typical_time(read_columns(timed, {"response_time": np.float64})["response_time"])


def typical_time(seconds: np.ndarray) -> float | None:
    """Two digits, so that one more answer between a preview and its applying changes nothing."""
    known = seconds[seconds > 0]
    longest = ResponseTime.parameters["median"].maximum
    return min(float(f"{np.median(known):.2g}"), longest) if len(known) else None


def _fitted_difficulties(target: Target) -> dict[int | None, dict[str, float]]:
    """By component id, with all of them together under None."""
    found: dict[int | None, dict[str, float]] = {None: {}}
    for course in {course for course, _component in target.places if course}:
        only = [target.only.pk] if target.only else None
        for pk, fits in reports.sections_of(reports.latest(course)).all("models", only).items():
            if elo := fitted_model(fits, "elo"):
                found[int(pk)] = elo["difficulties"]
                found[None] |= elo["difficulties"]
    return found


def with_criterion(current: MasteryRule, source: Mapping[str, Any]) -> dict[str, Any]:
    """The current rule with another's criterion and threshold. On a new scale, levels keep their places."""
    is_same = source["criterion"] == current.criterion.name
    spec = current.spec() | {
        "criterion": source["criterion"],
        "params": source.get("params", {}),
        "threshold": source.get("threshold", current.threshold if is_same else None),
        "difficulties": source.get("difficulties", {}),
    }
    if current.levels and not is_same:
        spec["levels"] = backends.build_rule(spec | {"levels": {}}).with_levels_of(current).levels
    return spec


def compared(target: Target, source: Mapping[str, Any]) -> list[RuleChange]:
    """A criterion from the comparison for each place, which keeps the rest of its rule."""
    plain = backends.build_rule(source)
    fitted = _fitted_difficulties(target) if plain.criterion.uses_difficulty() else {}
    found = []
    for (course, component), current in zip(target.places, target.rules, strict=True):
        own = plain.spec() | {"difficulties": fitted.get(getattr(component, "pk", None), {})}
        found.append(RuleChange(course, component, backends.build_rule(with_criterion(current, own))))
    return found


def advised(target: Target) -> list[RuleChange]:
    """The offered rule of each component that has one, be it its own or the pooled one."""
    built: dict[str, MasteryRule] = {}
    found = []
    advice = {course: offers.CourseAdvice.latest(course) for course in {c.course for c in target.components}}
    for component, current in zip(target.components, target.rules, strict=False):
        if offered := advice[component.course].offered(component):
            rule = backends.build_rule(with_criterion(current, offered))
            found.append(
                RuleChange(component.course, component, built.setdefault(backends.digest_of(rule), rule))
            )
    return found
