"""Each learner's quantities: all that the analysis needs, in a fraction of the events' size."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from course_metrics.core.activity import Activity
from course_metrics.core.outline import Outline
from course_metrics.core.quantities import BEHAVIOURAL, Quantity
from course_metrics.core.tables import NOWHERE, Table, find, greatest, ratio, split, table, totals
from mastery_app.core.arrays import Bools, Floats, Ints

# A quantity's other readings are columns named by one of these and then the quantity.
REPEAT, PUBLISHED, BY_RECOMMENDED = "repeat/", "published/", "by_recommended/"
# Columns for the analysis alone: where a learner stands, and quantities over the units that they have done.
JOURNEY, SO_FAR = "journey/", "so_far/"

OnFailure = Callable[[Quantity, Exception], None]


@dataclass(frozen=True)
class Measurements:
    """Tables in order of their `learner` column, which holds ids. Units and slides are positions."""

    learners: Table  # last_seen, furthest, stop, finished, and each quantity over the course
    units: Table  # unit, visits, reached, and each quantity in that unit
    reading: Table  # activity.READING
    visits: Table  # paths.VISIT
    recommended: Table  # paths.STEP


def measure(
    activity: Activity,
    quantities: Sequence[Quantity],
    on_failure: OnFailure | None = None,
) -> Measurements:
    """Measure one batch. A learner's rows do not depend on who else is in it.

    With `on_failure`, a quantity that raises is reported to it, and has no values.
    """

    column = partial(_column, on_failure)
    journeys, size = activity.journeys, len(activity.ids)
    learners: dict[str, NDArray[Any]] = {
        "learner": activity.ids,
        "last_seen": activity.last_seen,
        "furthest": greatest(activity.learner[journeys.reached], activity.unit[journeys.reached], size),
        "stop": journeys.stop,
        "finished": journeys.finished,
        JOURNEY + "place": journeys.place,
        JOURNEY + "is_between": journeys.is_between,
    }
    units: dict[str, NDArray[Any]] = {
        "learner": activity.ids[activity.learner],
        "unit": activity.unit,
        "visits": activity.visits,
        "reached": journeys.reached,
        **{JOURNEY + name: getattr(journeys, name) for name in ("arrived", "departed", "went_on", "done")},
        JOURNEY + "sittings": activity.published_visits,
    }
    repeats, visited = activity.repeats(), activity.visits > 0
    recommended = _units_recommended(activity)
    for quantity in quantities:
        name = quantity.name
        overall = column(quantity, "in_course", activity, size)
        if _defines(quantity, "published_in_course"):
            learners[PUBLISHED + name] = _floats(
                column(quantity, "published_in_course", activity, size), size
            )
        if not _defines(quantity, "in_units"):
            learners[name] = _floats(overall, size)
            continue
        units[name] = _floats(column(quantity, "in_units", activity, len(activity)), len(activity))
        total, counted = _summed(activity, units[name], visited)
        learners[name] = ratio(total, counted) if overall is None else overall
        if not _defines(quantity, "in_course"):
            learners[BY_RECOMMENDED + name] = ratio(total, recommended * (counted > 0))
            if quantity.category == BEHAVIOURAL:
                learners[SO_FAR + name] = ratio(*_summed(activity, units[name], visited & journeys.done))
        if quantity.category == BEHAVIOURAL:
            again = column(quantity, "in_units", repeats, len(activity))
            units[REPEAT + name] = np.where(activity.visits > 1, _floats(again, len(activity)), np.nan)
        if _defines(quantity, "published_in_units"):
            published = column(quantity, "published_in_units", activity, len(activity))
            units[PUBLISHED + name] = _floats(published, len(activity))

    def by_id(rows: Table) -> Table:
        rows = rows.copy()
        rows["learner"] = activity.ids[rows["learner"]]
        return rows

    paths = activity.paths
    return Measurements(
        _table(learners),
        _table(units),
        by_id(activity.reading),
        by_id(paths.visits),
        by_id(paths.recommended),
    )


def _defines(quantity: Quantity, method: str) -> bool:
    """Every batch must have the same columns, so they cannot depend on what a method returns for one."""
    return getattr(type(quantity), method) is not getattr(Quantity, method)


def _column(
    on_failure: OnFailure | None, quantity: Quantity, method: str, activity: Activity, size: int
) -> Floats | None:
    try:
        values = getattr(quantity, method)(activity)
        return None if values is None else _floats(values, size)
    except Exception as error:
        if on_failure is None:
            raise
        on_failure(quantity, error)
        return None


def _floats(values: Floats | None, size: int) -> Floats:
    floats = np.broadcast_to(np.asarray(values, dtype=np.float64), size)
    return np.where(np.isfinite(floats), floats, np.nan)


def _table(columns: dict[str, NDArray[Any]]) -> Table:
    dtype = np.dtype([(name, column.dtype) for name, column in columns.items()])
    return table(dtype, len(columns["learner"]), **columns)


def _summed(activity: Activity, values: Floats, chosen: Bools) -> tuple[Floats, Ints]:
    """For each learner, the sum over the chosen pairs that have a value, and their number."""
    counted = chosen & ~np.isnan(values)
    learner, size = activity.learner[counted], len(activity.ids)
    return totals(learner, values[counted], size), np.bincount(learner, minlength=size)


def _units_recommended(activity: Activity) -> Ints:
    outline, steps = activity.outline, activity.paths.recommended
    steps = steps.compress(outline.slide_counts[steps["unit"]] > 0)
    distinct = np.unique(steps["learner"] * len(outline) + steps["unit"])
    return np.bincount(distinct // max(len(outline), 1), minlength=len(activity.ids))


@dataclass(frozen=True)
class Series:
    """One quantity in one unit, or over the course (NOWHERE), for the learners who have a value."""

    quantity: Quantity
    unit: int
    learners: Ints  # rows of `Measurements.learners`
    values: Floats
    scale: float

    @property
    def bins(self) -> Ints:
        return self.quantity.bins(self.values / self.scale)

    @property
    def z(self) -> Floats:
        return self.quantity.z(self.values / self.scale)


class Cohort:
    """A whole course's measurements, cut into series."""

    def __init__(self, outline: Outline, quantities: Sequence[Quantity], measured: Measurements) -> None:
        self.outline, self.quantities, self.measured = outline, quantities, measured
        self.pair_learner = find(measured.learners["learner"], measured.units["learner"])
        self.by_unit = split(measured.units["unit"], len(outline))
        self._has_left: Bools | None = None

    def __len__(self) -> int:
        return len(self.measured.learners)

    def settled(self, has_left: Bools) -> "Cohort":
        """Without the behaviour in units that a learner is still in the middle of."""
        settled = copy(self)
        settled._has_left = has_left
        return settled

    def in_units(self, quantity: Quantity, reading: str = "") -> Iterator[Series]:
        """The series of each unit that has any value."""
        units = self.measured.units
        names = units.dtype.names or ()
        name = (
            quantity.name
            if reading == PUBLISHED and reading + quantity.name not in names
            else reading + quantity.name
        )
        if name not in names:
            return
        column = units[name]
        counted = ~np.isnan(column)
        if quantity.category == BEHAVIOURAL:
            counted &= units[JOURNEY + "sittings" if reading == PUBLISHED else "visits"] > 0
            if self._has_left is not None:
                counted &= units[JOURNEY + "done"] | self._has_left[self.pair_learner]
        for unit, rows in enumerate(self.by_unit):
            if len(rows := rows[counted[rows]]):
                yield self._series(quantity, unit, self.pair_learner[rows], column[rows])

    def in_course(self, quantity: Quantity, reading: str = "") -> Series | None:
        learners = self.measured.learners
        names = learners.dtype.names or ()
        if reading + quantity.name not in names:
            return None
        column = learners[reading + quantity.name]
        if not reading and self._has_left is not None and SO_FAR + quantity.name in names:
            column = np.where(self._has_left, column, learners[SO_FAR + quantity.name])
        rows = np.flatnonzero(~np.isnan(column))
        return self._series(quantity, NOWHERE, rows, column[rows]) if len(rows) else None

    def finest(self, quantity: Quantity, reading: str = "") -> list[Series]:
        """What the metric takes of a quantity: each unit's series where it has any, or else the course's."""
        series = list(self.in_units(quantity, reading))
        if not series and (overall := self.in_course(quantity, reading) or self.in_course(quantity)):
            return [overall]
        return series

    def try_scoring(self, on_failure: OnFailure) -> None:
        """Find the quantities that raise when their values are judged."""
        for quantity in self.quantities:
            try:
                for series in self.finest(quantity):
                    _ = series.z, series.bins, quantity.published_z(series.values)
            except Exception as error:
                on_failure(quantity, error)

    def _series(self, quantity: Quantity, unit: int, learners: Ints, values: Floats) -> Series:
        return Series(quantity, unit, learners, values, quantity.scale(self.outline, unit, values))
