"""Criteria that put the threshold on a model of the learner."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mastery_app.core.arrays import Floats, sigmoid
from mastery_app.core.criteria.base import PASS_MARK, Criterion
from mastery_app.core.i18n import gettext, gettext_noop, percent
from mastery_app.core.parameters import Choice, Number

# In floating point a chance can round to exactly 1, which no wrong answer could then lower.
ALMOST_CERTAIN = 1 - 1e-12


def _chance(label: str, default: float, *, positive: bool = False) -> Number:
    return Number(label, default, minimum=0, maximum=1, open_minimum=positive, open_maximum=True)


def _describe_prediction(threshold: float) -> str:
    return gettext("The predicted chance of a correct answer must reach %s.") % percent(threshold)


def _predicted_chance(threshold: float) -> str:
    return gettext("A predicted %s chance of a correct answer") % percent(threshold)


class KnowledgeTracing(Criterion):
    name = "bkt"
    label = gettext_noop("Bayesian knowledge tracing")
    parameters = {
        "init": _chance(gettext_noop("Chance of knowing it at the start"), 0.25),
        "learn": _chance(gettext_noop("Chance of learning it from one answer"), 0.08),
        "slip": _chance(gettext_noop("Chance of a slip when it is known"), 0.12, positive=True),
        "guess": _chance(gettext_noop("Chance of a lucky guess"), 0.3, positive=True),
        "forget": _chance(gettext_noop("Chance of forgetting it after one answer"), 0.0),
        "target": Choice(
            gettext_noop("The threshold applies to"),
            default="knowledge",
            options={
                "knowledge": gettext_noop("The chance of knowing it"),
                "correct": gettext_noop("The chance of a correct answer"),
            },
        ),
        "pass_mark": PASS_MARK,
    }
    threshold = replace(Criterion.threshold, default=0.95)

    def conflicts(self) -> dict[str, str]:
        problems = {}
        if self.params["guess"] >= 1 - self.params["slip"]:
            problems["guess"] = gettext(
                "Guess and slip must add up to less than 1, or a wrong answer would count for more than "
                "a right one."
            )
        if self.params["forget"] >= 1 - self.params["learn"]:
            problems["forget"] = gettext("Learning and forgetting must add up to less than 1.")
        return problems

    def initial(self) -> Sequence[float]:
        return [self.params["init"]]

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        slip, guess, learn, forget = (self.params[name] for name in ("slip", "guess", "learn", "forget"))
        correct = self.passed(value)
        known = state * np.where(correct, 1 - slip, slip)
        posterior = known / (known + (1 - state) * np.where(correct, guess, 1 - guess))
        return np.asarray(np.minimum(learn + (1 - learn - forget) * posterior, ALMOST_CERTAIN))

    def estimate(self, state: Floats) -> Floats:
        return self.chance_correct(state) if self.params["target"] == "correct" else super().estimate(state)

    def chance_correct(self, state: Floats) -> Floats:
        return np.asarray(state[0] * (1 - self.params["slip"]) + (1 - state[0]) * self.params["guess"])

    def describe(self, threshold: float) -> str:
        if self.params["target"] == "correct":
            return _describe_prediction(threshold)
        return gettext("The estimated chance of knowing the topic must reach %s.") % percent(threshold)

    def headline(self, threshold: float) -> str:
        if self.params["target"] == "correct":
            return _predicted_chance(threshold)
        return gettext("An estimated %s chance of knowing the topic") % percent(threshold)


class PerformanceFactors(Criterion):
    name = "pfa"
    label = gettext_noop("Performance factor analysis")
    parameters = {
        "beta": Number(gettext_noop("Starting skill"), default=-1.0, minimum=-20, maximum=20),
        "gamma": Number(gettext_noop("Gain per correct answer"), default=0.5, minimum=0, maximum=20),
        # Any gain from a wrong answer would in the end meet every threshold.
        "delta": Number(gettext_noop("Change per wrong answer"), default=-0.2, minimum=-20, maximum=0),
        "pass_mark": PASS_MARK,
    }

    def initial(self) -> Sequence[float]:
        return [self.params["beta"]]

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        return np.asarray(state + np.where(self.passed(value), self.params["gamma"], self.params["delta"]))

    def estimate(self, state: Floats) -> Floats:
        return sigmoid(state[0])

    def describe(self, threshold: float) -> str:
        return _describe_prediction(threshold)

    def headline(self, threshold: float) -> str:
        return _predicted_chance(threshold)


class Elo(Criterion):
    name = "elo"
    label = gettext_noop("Elo rating with question difficulties")
    parameters = {
        "step": Number(
            gettext_noop("Step size"),
            default=0.8,
            minimum=0,
            maximum=4,
            open_minimum=True,
            help=gettext_noop("How far one surprising answer moves the skill."),
        ),
        "start": Number(gettext_noop("Skill at the start"), default=0.0, minimum=-20, maximum=20),
        "guess": replace(
            _chance(gettext_noop("Guess floor"), 0.0),
            help=gettext_noop("The chance of a blind guess: 25% for a choice among four."),
        ),
    }
    threshold = replace(Criterion.threshold, default=0.85)

    def initial(self) -> Sequence[float]:
        return [self.params["start"]]

    def _chance_at(self, advantage: Floats) -> Floats:
        guess: float = self.params["guess"]
        return guess + (1 - guess) * sigmoid(advantage)

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        return np.asarray(state + self.params["step"] * (value - self._chance_at(state - difficulty)))

    def estimate(self, state: Floats) -> Floats:
        return self._chance_at(state[0])

    def describe(self, threshold: float) -> str:
        return gettext(
            "The predicted chance on a question of average difficulty must reach %s; "
            "harder questions count for more."
        ) % percent(threshold)

    def headline(self, threshold: float) -> str:
        return gettext("A predicted %s chance on an average question") % percent(threshold)
