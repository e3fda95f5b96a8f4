"""Fill a course that has its outline with a simulated cohort."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from course_metrics.core.simulation import Calendar, CourseShape, Fault, simulate
from course_metrics.core.tables import Table
from course_metrics.models import Event, ExternalQuantity, ExternalValue, QuizItem, Recommendation
from course_metrics.services import streams
from course_metrics.services.score_setup import Setup
from mastery_app import catalog
from mastery_app.answers.simulated import ORIGIN
from mastery_app.core.errors import InvalidInputError
from mastery_app.inputs import Between, cleaned
from mastery_app.models import Answer
from mastery_app.models.fields import now_microseconds
from mastery_app.progress import replay
from mastery_app.storage import bulk, locks

_FEWEST_UNITS = 4
_ROWS_AT_ONCE = 100_000
_SIZE = {"learners": Between(1, 1_000_000, is_whole=True), "days": Between(1, 3650, is_whole=True)}


@transaction.atomic
def fill_course(
    course: str,
    learners: int,
    *,
    seed: int = 0,
    fault: Fault | None = None,
    cohorts: Sequence[str] = (),
    external: str | None = None,
    calendar: Calendar | None = None,
    days: int = 120,
) -> None:
    """Add new learners with their events, answers and recommendations over the last `days`.

    The outline's first unit is taken for a welcome, its second for a diagnostic and its last for the end.
    Learners join `cohorts` in turn. `external` is the key of a quantity to give them points in.
    """
    size = cleaned(_SIZE, {"learners": learners, "days": days})
    learners, days = size["learners"], size["days"]
    found = catalog.existing_course(course)
    locks.lock_course(found)
    outline = Setup.of(found).outline
    if len(outline) < _FEWEST_UNITS:
        raise InvalidInputError({"course": _("A simulated cohort needs an outline of at least four units.")})
    names = [f"Learner {number}" for number in range(1, learners + 1)]
    if set(names) & set(found.learners.values_list("outside_id", flat=True)):
        raise InvalidInputError({"course": _("The course already has simulated learners.")})

    quizzes = [
        list(QuizItem.objects.filter(unit=unit).order_by("pk").values_list("item", flat=True))
        for unit in outline.unit_ids.tolist()
    ]
    shape = CourseShape(tuple(outline.slide_counts.tolist()), tuple(map(len, quizzes)))
    made = simulate(
        learners, seed=seed, end=now_microseconds(), days=days, shape=shape, fault=fault, calendar=calendar
    )
    by_name = catalog.ensure_outside_learners(found, names)
    people = [by_name[key] for key in names]
    for number, cohort in enumerate(cohorts):
        for batch in bulk.batched(people[number :: len(cohorts)], bulk.IDS_PER_QUERY):
            found.learners.filter(pk__in=batch).update(cohort=cohort)
    ids = {"learner": people, "unit": outline.unit_ids.tolist(), "slide": outline.slide_ids.tolist()}
    real = {column: np.array([None, *values]) for column, values in ids.items()}

    def rows(table: Table, *columns: str) -> Iterator[tuple[Any, ...]]:
        for start in range(0, len(table), _ROWS_AT_ONCE):
            part = table[start : start + _ROWS_AT_ONCE]
            yield from zip(
                *((real[c][part[c]] if c in real else part[c]).tolist() for c in columns), strict=True
            )

    streams.lock_many(people)
    columns: tuple[str, ...] = ("learner", "at", "type", "tab", "slide", "unit")
    bulk.insert_rows(
        Event, ("key", *columns, "origin"), ((*row, ORIGIN) for row in rows(made.events, "id", *columns))
    )
    columns = ("learner", "unit", "at")
    bulk.insert_rows(Recommendation, columns, rows(made.recommendations, *columns))
    items = dict(zip(ids["unit"], quizzes, strict=True))
    bulk.insert_rows(
        Answer,
        ("learner", "item", "score", "at", "hints", "named", "retracted", "origin"),
        (
            (learner, items[unit][question], float(score), at, 0, "", False, ORIGIN)
            for learner, unit, question, score, at in rows(made.answers, *made.answers.dtype.names or ())
        ),
    )
    if external is not None:
        quantity = ExternalQuantity.objects.get_or_create(course=found, key=external)[0]
        values = ((*row, quantity.pk, now_microseconds()) for row in rows(made.external, "learner", "value"))
        bulk.insert_rows(ExternalValue, ("learner", "value", "quantity", "at"), values)
    locks.lock_learners(found.learners.all())
    replay.replay(found.components.all(), notify=False)
