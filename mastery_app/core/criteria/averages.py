"""Criteria that summarise recent answers and assume nothing about learning."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Floats
from mastery_app.core.criteria.base import PASS_MARK, Criterion
from mastery_app.core.i18n import gettext, gettext_noop, ngettext, percent
from mastery_app.core.parameters import Choice, Number

WINDOW = Number(
    gettext_noop("Window"),
    default=10,
    minimum=1,
    maximum=100,
    whole=True,
    help=gettext_noop("How many of the latest answers count."),
)


class ConsecutiveCorrect(Criterion):
    name = "ncc"
    label = gettext_noop("Correct answers in a row")
    parameters = {"pass_mark": PASS_MARK}
    threshold = Number(gettext_noop("Answers in a row"), default=3, minimum=1, maximum=100, whole=True)
    headline_counts = True

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        return (state + 1) * self.passed(value)

    def describe(self, threshold: float) -> str:
        return gettext("Any wrong answer starts the count again.")

    def headline(self, threshold: float) -> str:
        return ngettext("%d correct answer", "%d correct answers in a row", int(threshold)) % threshold

    def threshold_grid(self) -> Sequence[float]:
        return range(1, 25)


class WindowedAverage(Criterion):
    """Remembers the latest values, newest first. Answers not yet given count as 0."""

    threshold = replace(Criterion.threshold, default=0.8)

    @cached_property
    def weights(self) -> Floats:
        return np.ones(self.params["window"])

    def initial(self) -> Sequence[float]:
        return [0.0] * len(self.weights)

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        return np.concatenate([value[None], state[:-1]])

    def estimate(self, state: Floats) -> Floats:
        return np.asarray(self.weights @ state / self.weights.sum())


def _describe_share(needed: int, window: int) -> str:
    return ngettext(
        "%(needed)d of the last %(window)d answer must be correct.",
        "%(needed)d of the last %(window)d answers must be correct.",
        window,
    ) % {"needed": needed, "window": window}


class CorrectOfLatest(WindowedAverage):
    """Kolibri's "m of n": the threshold is m."""

    name = "m_of_n"
    label = gettext_noop("So many correct of the latest answers (Kolibri)")
    parameters = {"window": replace(WINDOW, default=5), "pass_mark": PASS_MARK}
    threshold = replace(ConsecutiveCorrect.threshold, label=gettext_noop("Correct answers"))
    headline_counts = True

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        return super().step(state, self.passed(value).astype(np.float64), difficulty)

    def estimate(self, state: Floats) -> Floats:
        return np.asarray(state.sum(axis=0))

    def describe(self, threshold: float) -> str:
        return _describe_share(int(threshold), self.params["window"])

    def headline(self, threshold: float) -> str:
        counts = {"needed": threshold, "window": self.params["window"]}
        return gettext("%(needed)d correct of the last %(window)d") % counts

    def threshold_grid(self) -> Sequence[float]:
        window = self.params["window"]
        return range(window, 0, -math.ceil(window / 24))


class MovingAverage(WindowedAverage):
    name = "moving_average"
    label = gettext_noop("Average of the latest answers")
    parameters = {"window": WINDOW}

    def describe(self, threshold: float) -> str:
        window = self.params["window"]
        return _describe_share(math.ceil((threshold - TOLERANCE) * window), window)

    def headline(self, threshold: float) -> str:
        figures = {"threshold": percent(threshold), "window": self.params["window"]}
        return gettext("An average of %(threshold)s over the last %(window)d") % figures

    def threshold_grid(self) -> Sequence[float]:
        window = self.params["window"]
        return [needed / window for needed in range(window, 0, -math.ceil(window / 24))]


class WeightedAverage(WindowedAverage):
    name = "weighted_average"
    label = gettext_noop("Weighted average of the latest answers")
    parameters = {
        "window": WINDOW,
        "decay": Choice(
            gettext_noop("Decay"),
            default="linear",
            options={
                "linear": gettext_noop("Evenly (n, n − 1, …, 1)"),
                "harmonic": gettext_noop("Fast at first (1, 1/2, 1/3, …)"),
                "exponential": gettext_noop("By halves (1, 1/2, 1/4, …)"),
            },
            help=gettext_noop("How the weight falls from the newest answer to the oldest."),
        ),
    }

    @cached_property
    def weights(self) -> Floats:
        age = np.arange(self.params["window"], dtype=np.float64)
        shapes = {"linear": len(age) - age, "harmonic": 1 / (age + 1), "exponential": 0.5**age}
        return shapes[self.params["decay"]]

    def describe(self, threshold: float) -> str:
        window = self.params["window"]
        return ngettext(
            "The last %(window)d answer must be worth %(threshold)s.",
            "The last %(window)d answers must average %(threshold)s, and newer ones count for more.",
            window,
        ) % {"window": window, "threshold": percent(threshold)}

    def headline(self, threshold: float) -> str:
        figures = {"threshold": percent(threshold), "window": self.params["window"]}
        return gettext("A weighted average of %(threshold)s over the last %(window)d") % figures


class ExponentialMovingAverage(Criterion):
    name = "ema"
    label = gettext_noop("Running average")
    parameters = {
        "alpha": Number(
            gettext_noop("Memory"),
            default=0.7,
            minimum=0,
            maximum=1,
            open_maximum=True,
            help=gettext_noop("The share of the average that survives each answer. Higher is slower."),
        )
    }

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        alpha: float = self.params["alpha"]
        return alpha * state + (1 - alpha) * value

    def describe(self, threshold: float) -> str:
        return gettext(
            "A running average must reach %(threshold)s; the latest answer makes up %(weight)s of it."
        ) % {"threshold": percent(threshold), "weight": percent(1 - self.params["alpha"])}

    def headline(self, threshold: float) -> str:
        return gettext("A running average of %s") % percent(threshold)
