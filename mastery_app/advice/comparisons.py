"""Rules side by side on a course's own answers."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from mastery_app.advice import adoption, offers, previews, proposals, targets
from mastery_app.changes.targets import Targets
from mastery_app.core import advice_words
from mastery_app.core.agreement import Agreement, Verdicts, agreement
from mastery_app.core.criteria import Calibrated, Elo, ExponentialMovingAverage
from mastery_app.core.preview import Curve, RulePreview, own_point, pooled
from mastery_app.core.rule import MasteryRule
from mastery_app.core.values import ResponseTime
from mastery_app.models import Component
from mastery_app.nightly import reports
from mastery_app.nightly.advice import fitted_model
from mastery_app.progress import log
from mastery_app.rules import backends

_AVERAGE = ExponentialMovingAverage()

# The criterion, parameters, threshold and difficulties to try on a component; None if there are none.
Source = Callable[[Component], Mapping[str, Any] | None]


def named_rules() -> dict[str, str]:
    """The rules that a course has of its own, with their labels."""
    fitted = {name: _("Fitted: %s") % _(advice_words.MODEL_LABELS[name]) for name in ("bkt", "pfa", "elo")}
    return {"current": _("Current rule"), "advised": _("Advised rule"), **fitted}


@dataclass(frozen=True)
class Side:
    name: str
    by_component: list[RulePreview]
    adoption: Mapping[str, str] | None = None  # what asks the page that changes rules for this one

    @cached_property
    def curve(self) -> Curve:
        return pooled(self.by_component)

    @property
    def point(self) -> dict[str, Any]:
        return own_point(self.curve)

    @property
    def rule(self) -> MasteryRule | None:
        """None where it differs among the components."""
        rules = {each.rule for each in self.by_component}
        return rules.pop() if len(rules) == 1 else None


def pairs(sides: Sequence[Side]) -> list[tuple[str, str, Agreement]]:
    verdicts = [(side.name, Verdicts(side.by_component)) for side in sides if side.by_component]
    return [(one, other, agreement(a, b)) for (one, a), (other, b) in combinations(verdicts, 2)]


class Comparison:
    """Every rule keeps the component's retry interval, so that all of them judge the same answers."""

    def __init__(self, components: Sequence[Component], sections: reports.Sections) -> None:
        self.components = log.affordable(components)
        self.left_out = len(components) - len(self.components)
        self._sections, self._only = sections, components[0] if len(components) == 1 else None
        self._readings = list(previews.readings(self.components))
        today = {pk: found for r in self._readings for pk, found in previews.current_previews(r).items()}
        self._today = {component: today[component.pk] for component in self.components}
        self._current = {component: found.rule for component, found in self._today.items()}
        self._built: dict[str, MasteryRule] = {}

    @cached_property
    def _fits(self) -> dict[str, Any]:
        return self._sections.all("models", [self._only.pk] if self._only else None)

    def _fitted(self, model: str) -> Source:
        return lambda component: fitted_model(self._fits.get(str(component.pk)), model)

    @cached_property
    def _targets(self) -> Targets:
        return targets.of_course(self.components[0].course)

    @cached_property
    def _adoptable(self) -> dict[str, dict[str, Any]]:
        """A model's threshold is fitted for one component at a time."""
        return adoption.adoptable(self._only) if self._only else {}

    def _named(self, name: str) -> tuple[Source, Mapping[str, str] | None]:
        if name == "advised":
            advised = offers.CourseAdvice(self._sections, self._only).supported
            ids = ",".join(str(component.pk) for component in self.components if advised(component))
            return advised, {"source": "advice", "components": ids}
        if name in self._adoptable:
            return lambda component: self._adoptable[name], {"adopt": name}
        return self._fitted(name), None

    def _fixed(self, spec: Mapping[str, Any]) -> tuple[str, Source]:
        criterion = backends.build_rule(spec).criterion
        if isinstance(criterion, Calibrated):
            return _(criterion.label), lambda c: {**spec, "params": self._targets.params(c)}
        elo = self._fitted("elo") if criterion.uses_difficulty() else lambda component: None
        return _(criterion.label), lambda c: {**spec, "difficulties": (elo(c) or {}).get("difficulties", {})}

    def sides(self, names: Sequence[str], specs: Sequence[Mapping[str, Any]]) -> tuple[list[Side], list[str]]:
        """For some `named_rules` and some criteria, with the labels of those that no component has.

        A component without advice or a fit of its own stands in with its current rule.
        """
        labels = named_rules()
        sources = [
            *((labels[name], *self._named(name)) for name in names if name != "current"),
            *((*self._fixed(spec), _adoption_of(spec)) for spec in specs),
        ]
        sides, missing = (
            [Side(labels["current"], list(self._today.values()))] if "current" in names else [],
            [],
        )
        for label, source, how in sources:
            if own := {c: self._rule(c, found) for c in self.components if (found := source(c))}:
                sides.append(replace(self._side(label, self._current | own), adoption=how))
            else:
                missing.append(label)
        return sides, missing

    def _rule(self, component: Component, source: Mapping[str, Any]) -> MasteryRule:
        rule = backends.build_rule(
            proposals.with_criterion(self._current[component], source) | {"levels": {}}
        )
        return self._built.setdefault(backends.digest_of(rule), rule)

    def _side(self, name: str, rules: previews.Rules) -> Side:
        found: dict[int, RulePreview] = {}
        for reading in self._readings:
            found |= previews.of_practices(previews.practices(reading, rules))
        return Side(name, [found[component.pk] for component in rules])

    def four_ways(self) -> list[Side]:
        """The paper's EMA and item-difficulty model (M), each with and without response time (+T).

        It covers the components with a fitted Elo model, and leaves +T out unless some of them have times.
        """
        speeds = {pk: speed for reading in self._readings for pk, speed in _speeds(reading)}
        fitted = {c: elo for c in self.components if (elo := self._fitted("elo")(c))}
        timed = {component: elo for component, elo in fitted.items() if component.pk in speeds}
        ways: dict[str, dict[Component, MasteryRule]] = {}
        for component, elo in (timed or fitted).items():
            average = MasteryRule(_AVERAGE, 0.9, retry_interval=self._current[component].retry_interval)
            model = replace(average, criterion=Elo(**elo["params"]), difficulties=elo["difficulties"])
            rules = {"EMA": average, "M": model}
            if timed:
                speed, shift = speeds[component.pk]
                start = np.clip(elo["params"]["start"] + shift, -20, 20)
                lowered = Elo(**elo["params"] | {"start": start, "guess": 0})
                rules["EMA+T"] = replace(average, values=(speed,))
                rules["M+T"] = replace(model, criterion=lowered, values=(speed,))
            for name, rule in rules.items():
                ways.setdefault(name, {})[component] = rule
        return [self._side(name, ways[name]) for name in sorted(ways)]


def _adoption_of(spec: Mapping[str, Any]) -> Mapping[str, str] | None:
    if spec["criterion"] == Calibrated.name:
        return {"source": "target", "accuracy": str(spec["threshold"])}
    is_usable = adoption.is_usable(backends.build_rule(spec))
    return {"source": "compared", "rule": json.dumps(spec)} if is_usable else None


def _speeds(reading: log.Slice) -> Iterator[tuple[int, tuple[ResponseTime, float]]]:
    """For each component with times: its speed step, and how far that lowers the mean answer, in logits.

    A model fitted to plain scores must start that much lower. Otherwise every answer would disappoint it,
    and it would rank learners by how little they had practised.
    """
    for component in reading.components:
        answers = reading.log[
            slice(*np.searchsorted(reading.log.component, [component.pk, component.pk + 1]))
        ]
        if median := proposals.typical_time(answers.response_time):
            speed = ResponseTime(median=median)
            means = (
                answers.score.mean(),
                speed.apply(answers.score, answers.response_time, answers.hints).mean(),
            )
            shares = np.clip(means, 0.01, 0.99)
            plain, lowered = np.log(shares / (1 - shares))
            yield component.pk, (speed, lowered - plain)
