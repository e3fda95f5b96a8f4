"""Simulated courses with a calendar, reported while they run."""

from collections import defaultdict
from statistics import mean

import numpy as np

from course_metrics.core.analysis import Choices, as_of
from course_metrics.core.simulation import Calendar, CourseShape, IgnoredRecommendations, simulate
from mastery_app.core.times import DAY
from tests.metrics.arrays import simulated_cohort
from tests.metrics.planted import report

DAYS = 70  # by when even the late starters have finished or left
ACTIVE_DAYS = 14


def term(learners, seed, fault=None, **calendar):
    """Day 0 is at the time 0."""
    calendar = Calendar(**calendar)
    return simulate(learners, seed=seed, end=DAYS * DAY, days=DAYS, fault=fault, calendar=calendar)


def report_days(seed):
    """Each seed reports on another day of the week."""
    return range(1 + seed % 7, DAYS, 7)


def share_alarmed(learners, seeds):
    """Healthy courses with any finding or early warning in any week. Every other one is adaptive."""

    def is_alarmed(seed):
        course = term(learners, seed, adaptive=seed % 2 == 0)
        return any(report(course, day * DAY)["findings"] for day in report_days(seed))

    return mean(map(is_alarmed, seeds))


def can_be_judged(fault):
    """The day on which the week of the faulty unit is over; for a loss, the wait for leavers too.

    Ignored recommendations count from the first core unit.
    """
    calendar, units = Calendar(), len(CourseShape().slides)
    unit = 2 if isinstance(fault, IgnoredRecommendations) else fault.unit
    return calendar.opens(unit, units) + calendar.unit_days + ACTIVE_DAYS * hasattr(fault, "slide")


def share_named(plant, learners, seeds):
    """The fault is first in the one weekly report that falls in the week after it can be judged."""

    def is_named(seed):
        fault, expected = plant(seed)
        day = next(day for day in report_days(seed) if day > can_be_judged(fault))
        found = report(term(learners, seed, fault), day * DAY)["findings"]
        return any(expected.items() <= first.items() for first in found[:1])

    return mean(map(is_named, seeds))


def _score(course, now):
    return as_of(simulated_cohort(course.until(now)), Choices(), {}, now)["score"]


def moves_by_looks(learners, seeds):
    """How far looks ahead by 5% of the class move each week's score."""
    for seed in seeds:
        courses = [term(learners, seed, looking_ahead=share, adaptive=seed % 2 == 0) for share in (0, 0.05)]
        if len(courses[1].events) == len(courses[0].events):  # they left before they looked
            continue
        for day in report_days(seed):
            plain, curious = (_score(course, day * DAY) for course in courses)
            yield from (abs(a["score"] - b["score"]) for a, b in zip(plain, curious, strict=True))


def loss_errors(learners, seeds, days=range(ACTIVE_DAYS, DAYS), loss=0.15):
    """By day, each loss that is shown, less the share that the unit has really lost by the end."""
    errors = defaultdict(list)
    for seed in seeds:
        course = term(learners, seed, loss=loss, adaptive=False)
        # In the course's order, those who came to a unit are all who did not leave before it.
        left_in = np.where(course.left_in < 0, len(course.outline), course.left_in)
        for day in days:
            for row in report(course, day * DAY)["funnel"][:-1]:
                if row["lost"] is not None:
                    truth = (left_in == row["unit"]).sum() / (left_in >= row["unit"]).sum()
                    errors[day].append(row["lost"] - truth)
    return dict(sorted(errors.items()))
