"""Each learner's quantities: all that the analysis needs, in a fraction of the events' size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from course_metrics.core.activity import Activity
from course_metrics.core.outline import Outline
from course_metrics.core.quantities import BEHAVIOURAL, Quantity
from course_metrics.core.tables import NOWHERE, Table, find, ratio, split, table, totals
from mastery_app.core.arrays import Floats, Ints

# A quantity's other readings are columns named by one of these and then the quantity.
REPEAT, PUBLISHED, BY_RECOMMENDED = "repeat/", "published/", "by_recommended/"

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
    furthest, stop, finished = activity.endings()
    learners: dict[str, NDArray[Any]] = {
        "learner": activity.ids,
        "last_seen": activity.last_seen,
        "furthest": furthest,
        "stop": stop,
        "finished": finished,
    }
    units: dict[str, NDArray[Any]] = {
        "learner": activity.ids[activity.learner],
        "unit": activity.unit,
        "visits": activity.visits,
        "reached": activity.reached,
    }
    repeats = activity.repeats()
    for quantity in quantities:
        name = quantity.name
        overall = column(quantity, "in_course", activity, len(activity.ids))
        if not _defines(quantity, "in_units"):
            learners[name] = _floats(overall, len(activity.ids))
            continue
        units[name] = _floats(column(quantity, "in_units", activity, len(activity)), len(activity))
        if not _defines(quantity, "in_course"):
            learners[name], learners[BY_RECOMMENDED + name] = _normalised(activity, units[name])
        else:
            learners[name] = _normalised(activity, units[name])[0] if overall is None else overall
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


def _normalised(activity: Activity, values: Floats) -> tuple[Floats, Floats]:
    """The sum over visited units, divided by the distinct units visited, and by those recommended."""
    learners, outline = len(activity.ids), activity.outline
    counted = (activity.visits > 0) & ~np.isnan(values)
    total = totals(activity.learner[counted], values[counted], learners)
    visited = np.bincount(activity.learner[counted], minlength=learners)
    steps = activity.paths.recommended
    steps = steps.compress(outline.slide_counts[steps["unit"]] > 0)
    distinct = np.unique(steps["learner"] * len(outline) + steps["unit"])
    recommended = np.bincount(distinct // max(len(outline), 1), minlength=learners)
    return ratio(total, visited), ratio(total, recommended * (visited > 0))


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
        self._learner = find(measured.learners["learner"], measured.units["learner"])
        self._by_unit = split(measured.units["unit"], len(outline))

    def __len__(self) -> int:
        return len(self.measured.learners)

    def in_units(self, quantity: Quantity, reading: str = "") -> Iterator[Series]:
        """The series of each unit that has any value."""
        units = self.measured.units
        if reading + quantity.name not in (units.dtype.names or ()):
            return
        column = units[reading + quantity.name]
        counted = ~np.isnan(column) & ((units["visits"] > 0) | (quantity.category != BEHAVIOURAL))
        for unit, rows in enumerate(self._by_unit):
            if len(rows := rows[counted[rows]]):
                yield self._series(quantity, unit, self._learner[rows], column[rows])

    def in_course(self, quantity: Quantity, reading: str = "") -> Series | None:
        learners = self.measured.learners
        if reading + quantity.name not in (learners.dtype.names or ()):
            return None
        column = learners[reading + quantity.name]
        rows = np.flatnonzero(~np.isnan(column))
        return self._series(quantity, NOWHERE, rows, column[rows]) if len(rows) else None

    def finest(self, quantity: Quantity, reading: str = "") -> list[Series]:
        """What the metric takes of a quantity: each unit's series where it has any, or else the course's."""
        series = list(self.in_units(quantity, reading)) or list(self.in_units(quantity))
        if not series and (overall := self.in_course(quantity)):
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
