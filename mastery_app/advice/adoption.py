"""A fitted model as a component's rule, with a threshold that suits the model."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from mastery_app import conf
from mastery_app.advice import previews, proposals, targets
from mastery_app.changes.targets import DEFAULT
from mastery_app.core import guessing, target_rules
from mastery_app.core.advice import GUESSER_RUN
from mastery_app.core.advice_words import WEAK_AFTERWARDS
from mastery_app.core.criteria import PAPER_THRESHOLDS, ConsecutiveCorrect
from mastery_app.core.effort_score import effort_score
from mastery_app.core.errors import InvalidInputError, RuleError
from mastery_app.core.practice import Practice
from mastery_app.core.preview import FEW, FEWEST_TO_JUDGE, own_point
from mastery_app.core.rule import LONG_RUN, MasteryRule
from mastery_app.models import Component
from mastery_app.nightly import reports
from mastery_app.rules import backends

# Knowledge tracing that was fitted to few lucky guesses keeps guessers out only very close to 1.
THRESHOLDS = (*PAPER_THRESHOLDS, 0.995, 0.998, 0.999)
_LAXEST = MasteryRule(ConsecutiveCorrect(), GUESSER_RUN)


# Stored rules are shared by their digest, so a page seldom has to simulate.
_chances: WeakKeyDictionary[MasteryRule, float] = WeakKeyDictionary()


def guesser_chance(rule: MasteryRule) -> float:
    if rule not in _chances:
        _chances[rule] = guessing.pass_chance(rule)
    return _chances[rule]


def simulate_guessers(rules: Iterable[MasteryRule]) -> None:
    """Ahead of `guesser_chance`: those with a target take far less time together."""
    _chances.update(target_rules.pass_chances(rule for rule in rules if rule not in _chances))


def is_too_easy(rule: MasteryRule) -> bool:
    """If it takes too few answers, or passes more guessers than three in a row do."""
    is_short = rule.run_length is not None and rule.run_length < conf.FEWEST_ANSWERS()
    return is_short or guesser_chance(rule) > guesser_chance(_LAXEST)


def is_usable(rule: MasteryRule) -> bool:
    """Whether a page may offer it."""
    with suppress(InvalidInputError, RuleError):
        if rule.run_length and rule.run_length <= LONG_RUN and not is_too_easy(rule):
            rule.ensure_sound()
            return True
    return False


def adoptable(component: Component) -> dict[str, dict[str, Any]]:
    """By model, the spec of the component's rule with last night's fit. Unusable ones are left out."""
    fits = reports.sections_of(reports.latest(component.course)).get("models", component.pk)
    if not (models := [model for model in (fits or {}).get("models", ()) if model.get("criterion")]):
        return {}
    [reading] = previews.readings([component])
    today, course = previews.current_previews(reading)[component.pk], targets.of_course(component.course)
    # Where no threshold keeps to the target, the model must at least do no worse than today's rule.
    least = max(own_point(today.curve)["score"] or 1, WEAK_AFTERWARDS)
    goals = [course.accuracy(component) or course.accuracy() or DEFAULT, least]
    found = {}
    for model in models:
        with suppress(InvalidInputError, RuleError):
            rule = backends.build_rule(proposals.with_criterion(today.rule, model))
            if threshold := _lowest_threshold(reading.practice(rule, [component]), goals):
                found[model["model"]] = proposals.with_criterion(today.rule, model | {"threshold": threshold})
    return found


def _lowest_threshold(practice: Practice, goals: list[float]) -> float | None:
    """That enough learners were seen to meet, after which they answered as well as a goal asks."""
    curves = effort_score(practice.trace, practice.answers.score, THRESHOLDS)
    is_seen = (curves.scored[0] >= FEWEST_TO_JUDGE) & (curves.reached[0] >= FEW * curves.learners[0])
    good = (
        each for goal in goals for each in curves.thresholds[is_seen & (curves.score[0] >= goal)].tolist()
    )
    return next((each for each in good if is_usable(replace(practice.rule, threshold=each))), None)
