"""The course metrics' nightly step beside a bare reading of the events, and their pages and exports."""

import io
from functools import partial
from unittest.mock import patch

from django.urls import reverse

from benchmarks.courses import analyse_tables
from benchmarks.harness import Bench
from benchmarks.pages import time_page
from benchmarks.yardsticks import signed_in, user_list, visit
from course_metrics.core.simulation import CourseShape
from course_metrics.models import Event
from course_metrics.views.reports.pages import PAGES
from mastery_app import registry
from mastery_app.models import Course
from mastery_app.presenters.output import spreadsheets, tables
from mastery_app.storage import bulk, locks
from tests.metrics.courses import night, simulated

# About 200 events for each learner.
SHAPE = CourseShape(slides=(4, 2, 22, 22, 22, 22, 1))


def from_scratch(course: Course) -> None:
    locks.lock_course(course)
    night(course)


def read_events(course: Course) -> None:
    # With times left as integers: making datetimes would slow the yardstick, and flatter us.
    columns = ("id", "learner_id", bulk.microseconds("at"), "type", "tab", "slide_id", "unit_id")
    list(Event.objects.filter(learner__course=course).values_list(*columns))


def run(bench: Bench) -> None:
    course = simulated(learners=bench.size(200, 5_000), shape=SHAPE, cohorts=["a", "b"], external="points")
    analyse_tables()
    reading = partial(read_events, course)
    with patch.object(
        registry, "steps", [step for step in registry.steps if step.startswith("course_metrics.")]
    ):
        night(course)
        what = f"the nightly step on {Event.objects.count():,} events"
        bench.compare(what, partial(from_scratch, course), "values_list", reading, at_most=2, rounds=3)
        bench.compare("a night with no changes", partial(night, course), "values_list", reading, rounds=1)

    def export() -> None:
        spreadsheets.write(tables.build("quantities", course), "csv", io.BytesIO())

    bench.compare("exporting the quantities", export, "values_list", reading, rounds=1)

    yardstick, client = user_list(), signed_in()
    for page in PAGES:
        address = reverse(f"course_metrics:{page.name}", kwargs={"course": course.key})
        time_page(bench, f"the page {page.name}", visit(client, address), yardstick)
