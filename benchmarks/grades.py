"""The pages for grades and the next term, an answer in a graded course, and work on all grades at once."""

from itertools import count
from typing import Any

from django.contrib.auth import get_user_model
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from benchmarks import courses
from benchmarks.harness import Bench, seconds
from benchmarks.pages import time_page
from benchmarks.yardsticks import signed_in, user_list, visit
from mastery_app import api, signals
from mastery_app.changes import sending

COURSE = "grades"


def run(bench: Bench) -> None:
    components = bench.size(20, 3000)
    answers = courses.simulate(bench.size(20_000, 1_000_000), bench.size(200, 5000), components)
    course, items = courses.store(COURSE, answers), count()

    def queries_of_an_answer() -> int:
        with CaptureQueriesContext(connection) as queries:
            item = f"item{next(items)}"
            api.record_answer(learner="new", course=COURSE, item=item, score=0, components=["component0"])
        return len(queries)

    def receive(**arguments: Any) -> None:
        """It costs nothing, so that the times are our own."""

    queries_of_an_answer()
    ungraded = queries_of_an_answer()
    api.set_grading(course=COURSE, weights={f"component{n}": 1 + n % 3 for n in range(components)})
    signals.grade_changed.connect(receive)
    bench.figure("an answer that changes no mastery", queries_of_an_answer(), "queries", at_most=ungraded)
    bench.figure("sending every grade", seconds(lambda: sending.send_anew(course)), "s")
    bench.figure("the night's comparison of every grade", seconds(lambda: sending.send_changed(course)), "s")

    instructor = get_user_model().objects.create(username="instructor")
    api.add_instructor(user=instructor, course=COURSE, may_change_rules=True)
    client, yardstick = signed_in(instructor), user_list()
    grades, weights, term = (
        reverse(f"mastery_app:{n}", args=[COURSE]) for n in ("grades", "grading", "term")
    )
    pages = {"grades": grades, "what counts": weights, "  searched": f"{weights}?search=1", "next term": term}
    for name, address in pages.items():
        time_page(bench, name, visit(client, address), yardstick)
    bench.figure("a gradebook file", seconds(visit(client, f"{grades}?download=canvas-gradebook.csv")), "s")
    lighter = {f"weight-{course.components.earliest('pk').pk}": "0.5"}
    bench.figure("the preview of a weight", seconds(visit(client, weights, lighter)), "s")
    bench.figure("copying the course", seconds(lambda: api.copy_course(course=COURSE, to="next")), "s")
