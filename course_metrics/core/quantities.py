"""Quantities: what is measured about each learner, and how good each value is."""

import math
from typing import ClassVar

import numpy as np

from course_metrics.core.activity import Activity
from course_metrics.core.journeys import ENOUGH_SECONDS
from course_metrics.core.outline import Outline
from course_metrics.core.tables import NOWHERE, Table, ratio, totals
from mastery_app.core.arrays import TOLERANCE, Floats, Ints
from mastery_app.core.i18n import gettext_noop

BEHAVIOURAL, PERFORMANCE, NAVIGATION = "behavioural", "performance", "navigation"
CATEGORIES = {
    BEHAVIOURAL: gettext_noop("Behaviour"),
    PERFORMANCE: gettext_noop("Performance"),
    NAVIGATION: gettext_noop("Navigation"),
}
# What the name of an external quantity starts with.
EXTERNAL = "external:"
_COLUMNS = ("learner", "unit", "visits", "reached", "last_seen", "furthest", "stop", "finished")


class Quantity:
    """Something that is measured about each learner, for each unit, for the whole course, or both.

    Subclass it, and list the class in ``MASTERY["QUANTITIES"]``. A behavioural quantity counts only in units
    that the learner visited, and is measured over repeat visits too. NaN means that there is no value.

    Attributes:
        name: An identifier, which heads its column in the exports.
        label: What pages call it.
        category: "behavioural", "performance" or "navigation".
        help: A sentence that says what it is, shown wherever it appears.
        kind: How a value is shown: "share", "seconds" or "number".
        edges: The four borders between its five bins. Like `z`, they apply to values that have been divided
            by `scale`.
    """

    name: str
    label: str
    category: str
    help: str = ""
    kind: str = "share"
    edges: ClassVar[tuple[float, ...]] = (0.2, 0.4, 0.6, 0.8)

    @classmethod
    def faults(cls) -> list[str]:
        """What a plug-in's author must put right."""
        name = getattr(cls, "name", "")
        needs = {
            "Give it a `name` that is an identifier.": isinstance(name, str) and name.isidentifier(),
            f"The name {name!r} is taken by a column of the exports.": name not in _COLUMNS,
            "Give it a `label`.": hasattr(cls, "label"),
            f"Give it a `category`: {', '.join(CATEGORIES)}.": getattr(cls, "category", None) in CATEGORIES,
            "Its `kind` must be share, seconds or number.": cls.kind in ("share", "seconds", "number"),
            "Give it `in_units` or `in_course`.": (cls.in_units, cls.in_course)
            != (Quantity.in_units, Quantity.in_course),
        }
        return [fault for fault, is_met in needs.items() if not is_met]

    def in_units(self, activity: Activity) -> Floats | None:
        """A value for each pair of learner and unit."""
        return None

    def in_course(self, activity: Activity) -> Floats | None:
        """A value for each learner. By default it is their mean over the units that they visited."""
        return None

    def scale(self, outline: Outline, unit: int, values: Floats) -> float:
        """What the values of one unit, or of the course (NOWHERE), are measured against."""
        return 1.0

    def z(self, scaled: Floats) -> Floats:
        """How good each value is, from 0 to 1."""
        return scaled.clip(0, 1)

    def bins(self, scaled: Floats) -> Ints:
        return np.searchsorted(self.edges, scaled + TOLERANCE, side="right")

    def published_in_units(self, activity: Activity) -> Floats | None:
        """The paper's own values, where they differ from ours."""
        return None

    def published_in_course(self, activity: Activity) -> Floats | None:
        return None

    def published_z(self, values: Floats) -> Floats:
        """The paper's own z, of unscaled values."""
        return values


def published_gamma(values: Floats) -> Floats:
    """The gamma density with shape and scale both the root of the median; 0 at 0."""
    z = np.zeros(len(values))
    positive = values[values > 0]
    if len(positive):
        k = math.sqrt(np.median(positive))
        z[values > 0] = np.exp((k - 1) * np.log(positive) - positive / k - math.lgamma(k) - k * math.log(k))
    return z


class TimeSpent(Quantity):
    name = "time_spent"
    label = gettext_noop("Time spent")
    help = gettext_noop("How long a learner had the slides of one unit in view.")
    category = BEHAVIOURAL
    kind = "seconds"
    edges = (1 / 4, 2 / 3, 3 / 2, 4)

    def in_units(self, activity: Activity) -> Floats:
        return activity.over_slides(activity.reading["seconds"])

    def scale(self, outline: Outline, unit: int, values: Floats) -> float:
        return float(outline.unit_seconds[unit])

    def z(self, scaled: Floats) -> Floats:
        return np.asarray(scaled**2 * np.exp(2 * (1 - scaled)))

    def published_z(self, values: Floats) -> Floats:
        return published_gamma(values / 60)


class Completion(Quantity):
    name = "completion"
    label = gettext_noop("Completion")
    help = gettext_noop("The share of a unit’s slides that a learner stayed on for five seconds.")
    category = BEHAVIOURAL

    def in_units(self, activity: Activity) -> Floats:
        completed = activity.over_slides(activity.reading["seconds"] >= ENOUGH_SECONDS)
        return ratio(completed, activity.outline.slide_counts[activity.unit])


class Engagement(Quantity):
    name = "engagement"
    label = gettext_noop("Engagement")
    help = gettext_noop("Completion, lowered for hurrying and raised for taking time.")
    category = BEHAVIOURAL
    gamma = 1.0
    alpha = 0.1
    long_unit = 10

    def in_units(self, activity: Activity) -> Floats:
        # The product shrinks with every slide, which would punish a unit for its length alone.
        slides = activity.outline.slide_counts[activity.unit]
        return self._with(activity, self.alpha * self.long_unit / slides.clip(min=self.long_unit))

    def published_in_units(self, activity: Activity) -> Floats:
        return self._with(activity, self.alpha)

    def _with(self, activity: Activity, alpha: Floats | float) -> Floats:
        outline, reading = activity.outline, activity.reading
        opened = activity.over_slides(np.log1p(reading["seconds"] / outline.slide_seconds[reading["slide"]]))
        exponent = alpha * (opened - outline.slide_counts[activity.unit] * math.log(2))
        # Far beyond what takes any completion to the cap, and short of an overflow.
        product = np.exp(np.minimum(exponent, 100))
        return np.asarray(np.minimum(self.gamma * Completion().in_units(activity) * product, 1))


class Grade(Quantity):
    name = "grade"
    label = gettext_noop("Grade")
    help = gettext_noop("The share of a learner’s answers that were right, retakes included.")
    category = PERFORMANCE

    def in_units(self, activity: Activity) -> Floats:
        return _unit_share(activity, activity.answers)

    def in_course(self, activity: Activity) -> Floats:
        return _course_share(activity, activity.answers)


class Mastered(Quantity):
    name = "mastered"
    label = gettext_noop("Topics mastered")
    help = gettext_noop("The share of the topics that a learner has mastered so far.")
    category = PERFORMANCE

    def in_units(self, activity: Activity) -> Floats:
        return _unit_share(activity, activity.mastery)

    def in_course(self, activity: Activity) -> Floats:
        return _course_share(activity, activity.mastery.compress(activity.mastery["unit"] == NOWHERE))


def _unit_share(activity: Activity, tally: Table) -> Floats:
    return ratio(activity.tallied(tally, "earned"), activity.tallied(tally, "out_of"))


def _course_share(activity: Activity, tally: Table) -> Floats:
    earned, out_of = (
        totals(tally["learner"], tally[name], len(activity.ids)) for name in ("earned", "out_of")
    )
    return ratio(earned, out_of)


class Deviation(Quantity):
    name = "deviation"
    label = gettext_noop("Path deviation")
    help = gettext_noop(
        "How much of a learner’s path differs from the recommended one. 0% follows it exactly."
    )
    category = NAVIGATION

    def in_course(self, activity: Activity) -> Floats:
        return activity.paths.deviation()

    def published_in_course(self, activity: Activity) -> Floats:
        return activity.published_paths.deviation()

    def z(self, scaled: Floats) -> Floats:
        return 1 - scaled

    def published_z(self, values: Floats) -> Floats:
        return published_gamma(values)


class External(Quantity):
    """A figure that the host supplies, such as the paper's vChips. More is better, up to the maximum."""

    kind = "number"
    help = gettext_noop("A figure that your site supplies for each learner.")

    def __init__(self, id: int, key: str, label: str, category: str, maximum: float | None) -> None:
        self.id, self.label, self.category, self.maximum = id, label, category, maximum
        self.name = EXTERNAL + key

    def in_course(self, activity: Activity) -> Floats:
        given = activity.external.compress(activity.external["quantity"] == self.id)
        values = np.full(len(activity.ids), np.nan)
        values[given["learner"]] = given["value"]
        return values

    def scale(self, outline: Outline, unit: int, values: Floats) -> float:
        return self.maximum or float(values.max()) or 1.0


BUILT_IN: tuple[type[Quantity], ...] = (TimeSpent, Completion, Engagement, Grade, Mastered, Deviation)
