"""Canvas's six calculation methods. Estimates and thresholds are on the outcome's own point scale."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Floats
from mastery_app.core.criteria.base import Criterion
from mastery_app.core.i18n import gettext, gettext_noop, ngettext, number, percent
from mastery_app.core.parameters import Number


def _points(label: str, default: float, help_text: str = "") -> Number:
    return Number(label, default, minimum=0, maximum=10_000, open_minimum=True, help=help_text)


POINTS = _points(gettext_noop("Points possible"), 5.0, gettext_noop("What a fully correct answer earns."))
WEIGHT = Number(
    gettext_noop("Weight of the latest score"),
    default=0.65,
    minimum=0,
    maximum=1,
    open_minimum=True,
    help=gettext_noop("65% for Canvas's 65/35."),
)


class CanvasMethod(Criterion):
    """Starts from the first score, and rounds half up to two decimals. No result yet is 0."""

    parameters = {"points": POINTS}
    threshold = _points(gettext_noop("Points for mastery"), 3.0)

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        return np.stack(self.add(state, value * self.params["points"]))

    @abstractmethod
    def add(self, state: Floats, points: Floats) -> Sequence[Floats]:
        """The rows of the state after one more score."""

    def result(self, state: Floats) -> Floats:
        return np.asarray(state[0])

    def estimate(self, state: Floats) -> Floats:
        # In binary, 3.475 is a little less than that, and would round down.
        return np.asarray(np.floor(100 * (self.result(state) + TOLERANCE) + 0.5) / 100)

    def headline(self, threshold: float) -> str:
        words = self._scale(threshold) | {"method": gettext(self.label)}
        return gettext("%(needed)s of %(points)s points (%(method)s)") % words

    def threshold_grid(self) -> Sequence[float]:
        return [round(self.params["points"] * step / 20, 6) for step in range(4, 21)]

    def _scale(self, threshold: float) -> dict[str, str]:
        return {"needed": number(threshold), "points": number(self.params["points"])}


class CanvasWeightedAverage(CanvasMethod):
    name = "canvas_weighted_average"
    label = gettext_noop("Canvas: weighted average")
    parameters = {"points": POINTS, "weight": WEIGHT}

    def initial(self) -> Sequence[float]:
        return [0.0, 0.0, 0.0]

    def add(self, state: Floats, points: Floats) -> Sequence[Floats]:
        _result, total, count = state
        earlier = np.where(count > 0, total / np.maximum(count, 1), points)
        return [earlier + self.params["weight"] * (points - earlier), total + points, count + 1]

    def describe(self, threshold: float) -> str:
        return gettext(
            "The result must reach %(needed)s of %(points)s points: the latest score makes up %(weight)s "
            "of it, and the average of all earlier ones the rest."
        ) % (self._scale(threshold) | {"weight": percent(self.params["weight"])})


class CanvasDecayingAverage(CanvasMethod):
    name = "canvas_decaying_average"
    label = gettext_noop("Canvas: decaying average")
    parameters = {"points": POINTS, "weight": WEIGHT}

    def initial(self) -> Sequence[float]:
        return [0.0, 0.0]

    def add(self, state: Floats, points: Floats) -> Sequence[Floats]:
        result, has_begun = state
        earlier = np.where(has_begun > 0, result, points)
        return [earlier + self.params["weight"] * (points - earlier), np.ones_like(points)]

    def describe(self, threshold: float) -> str:
        return gettext(
            "A running average from the first score on must reach %(needed)s of %(points)s points; "
            "the latest score makes up %(weight)s of it."
        ) % (self._scale(threshold) | {"weight": percent(self.params["weight"])})


class CanvasAverage(CanvasMethod):
    name = "canvas_average"
    label = gettext_noop("Canvas: average")

    def initial(self) -> Sequence[float]:
        return [0.0, 0.0]

    def add(self, state: Floats, points: Floats) -> Sequence[Floats]:
        return [state[0] + points, state[1] + 1]

    def result(self, state: Floats) -> Floats:
        return np.asarray(state[0] / np.maximum(state[1], 1))

    def describe(self, threshold: float) -> str:
        return gettext("All scores must average %(needed)s of %(points)s points.") % self._scale(threshold)


class CanvasTimes(CanvasAverage):
    name = "canvas_n_mastery"
    label = gettext_noop("Canvas: n number of times")
    parameters = {
        "points": POINTS,
        "mastery_points": _points(
            gettext_noop("Points that a score needs to count"),
            3.0,
            gettext_noop("In Canvas, the same as the points for mastery."),
        ),
        "times": Number(gettext_noop("Number of times"), default=5, minimum=1, maximum=100, whole=True),
    }

    def conflicts(self) -> dict[str, str]:
        if self.params["mastery_points"] > self.params["points"]:
            return {"mastery_points": gettext("No score can exceed the points possible.")}
        return {}

    def add(self, state: Floats, points: Floats) -> Sequence[Floats]:
        counts = points >= self.params["mastery_points"] - TOLERANCE
        return [state[0] + points * counts, state[1] + counts]

    def result(self, state: Floats) -> Floats:
        return np.where(state[1] >= self.params["times"], super().result(state), 0.0)

    def describe(self, threshold: float) -> str:
        times = self.params["times"]
        return ngettext(
            "%(times)d score must reach %(mark)s of %(points)s points, and such scores average %(needed)s.",
            "%(times)d scores must reach %(mark)s of %(points)s points, and such scores average %(needed)s.",
            times,
        ) % {**self._scale(threshold), "times": times, "mark": number(self.params["mastery_points"])}


class CanvasLatest(CanvasMethod):
    name = "canvas_latest"
    label = gettext_noop("Canvas: most recent score")

    def add(self, state: Floats, points: Floats) -> Sequence[Floats]:
        return [points]

    def describe(self, threshold: float) -> str:
        return gettext("The latest score must reach %(needed)s of %(points)s points.") % self._scale(
            threshold
        )


class CanvasHighest(CanvasMethod):
    name = "canvas_highest"
    label = gettext_noop("Canvas: highest score")

    def add(self, state: Floats, points: Floats) -> Sequence[Floats]:
        return [np.maximum(state[0], points)]

    def describe(self, threshold: float) -> str:
        return gettext("The best score must reach %(needed)s of %(points)s points.") % self._scale(threshold)


# By Canvas's `calculation_method`, in which "decaying_average" has always meant the weighted average.
METHODS: dict[str, type[CanvasMethod]] = {
    "weighted_average": CanvasWeightedAverage,
    "decaying_average": CanvasWeightedAverage,
    "standard_decaying_average": CanvasDecayingAverage,
    "n_mastery": CanvasTimes,
    "latest": CanvasLatest,
    "highest": CanvasHighest,
    "average": CanvasAverage,
}


def outcome_spec(
    method: str, calculation_int: int | None, points: float, mastery_points: float
) -> dict[str, object]:
    """The rule of a Canvas outcome. `method` is a key of `METHODS`."""
    kind = METHODS[method]
    params: dict[str, float] = {"points": points}
    if kind is CanvasTimes:
        params["mastery_points"] = mastery_points
    if calculation_int is not None:
        params |= {"weight": calculation_int / 100, "times": calculation_int}
    return {
        "criterion": kind.name,
        "params": {name: value for name, value in params.items() if name in kind.parameters},
        "threshold": mastery_points,
    }
