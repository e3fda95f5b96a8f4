"""Small ways to build the core's inputs."""

import numpy as np

from course_metrics.core.activity import EXTERNAL, TALLY, Activity, Records
from course_metrics.core.analysis import Choices, analyse, as_of
from course_metrics.core.event_types import EventType
from course_metrics.core.measurements import Cohort, Series, measure
from course_metrics.core.outline import Outline
from course_metrics.core.paths import STEP
from course_metrics.core.quantities import BUILT_IN, PERFORMANCE, External, Grade
from course_metrics.core.tables import table
from course_metrics.core.timeline import EVENT, STAY, Timeline
from mastery_app.core.times import DAY, SECOND

QUANTITIES = [*(kind() for kind in BUILT_IN), External(1, "points", "Points", PERFORMANCE, 3000)]
SIMULATED_END = 365 * DAY


def outline_of(*slides_per_unit, seconds=60.0, questions=None):
    """Units have the ids 1, 2, … and slides 101, 102, … for the first unit, 201, … for the second."""
    slides = [100 * unit + n for unit, count in enumerate(slides_per_unit, 1) for n in range(1, count + 1)]
    return Outline(
        np.arange(len(slides_per_unit)) + 1,
        np.array(slides, dtype=np.int64),
        np.repeat(np.arange(len(slides_per_unit)), slides_per_unit),
        np.full(len(slides), seconds),
        np.array(questions or [0] * len(slides_per_unit), dtype=np.int64),
    )


def event(second, kind, slide=0, *, unit=0, tab=0, learner=1):
    return (learner, round(second * SECOND), EventType[kind.upper()], tab, slide, unit or slide // 100)


def events_of(rows, first_id=1):
    return np.array([(number, *row, 0) for number, row in enumerate(rows, first_id)], dtype=EVENT)


def cohort_of(outline, stays, learners=(1,), answers=(), recommendations=(), external=()):
    records = Records(
        np.array(learners, dtype=np.int64),
        stays,
        np.array(answers if len(answers) else [], dtype=TALLY),
        table(TALLY),
        np.array(recommendations if len(recommendations) else [], dtype=STEP),
        np.array(external if len(external) else [], dtype=EXTERNAL),
    )
    return Cohort(outline, QUANTITIES, measure(Activity(outline, records), QUANTITIES))


def stays_of(rows):
    return Timeline(events_of(rows)).stays(table(STAY))


def simulated_cohort(simulated):
    given = simulated.answers
    answers = table(
        TALLY,
        len(given),
        learner=given["learner"],
        unit=given["unit"],
        earned=given["score"],
        out_of=1,
        at=given["at"],
    )
    return cohort_of(
        simulated.outline,
        Timeline(simulated.events).stays(table(STAY)),
        simulated.external["learner"],
        answers,
        simulated.recommendations,
        simulated.external,
    )


def report_of(cohort, now=SIMULATED_END, **chosen):
    choices = Choices(**chosen)
    return analyse(cohort, choices) | as_of(cohort, choices, {}, now)


def grades(values, unit=0, learners=None, quantity=None):
    learners = np.arange(len(values)) if learners is None else np.array(learners)
    return Series(quantity or Grade(), unit, learners, np.array(values, dtype=float), 1.0)
