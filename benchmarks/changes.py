"""Applying and undoing a change, as a course's first and as its 20th, against reading its answers."""

from functools import partial
from itertools import count
from statistics import median

from django.urls import reverse

from benchmarks import courses
from benchmarks.harness import Bench, Work, seconds
from benchmarks.pages import time_page
from benchmarks.yardsticks import reading_answers, signed_in, user_list, visit
from mastery_app import api
from mastery_app.changes import drafts, history
from mastery_app.models import Course

COURSE = "c"
EARLIER_CHANGES = 19
ROUNDS = 3


def _rule(number: int) -> None:
    if number % 2:
        api.set_rule(course=COURSE, criterion="ncc", threshold=3 + number % 5)
    else:
        api.set_rule(course=COURSE, criterion="ema", threshold=0.8 + number / 1000)


def _retag_every_item(course: Course) -> None:
    """Each moves to the next component."""
    ids = list(course.components.order_by("pk").values_list("pk", flat=True))
    following = dict(zip(ids, ids[1:] + ids[:1], strict=True))
    tags = course.items.values_list("pk", "tags__component")
    history.apply(drafts.tagging(course, {item: [following[component]] for item, component in tags}))


def _time(bench: Bench, course: Course, place: str) -> None:
    name, reading = reading_answers()
    numbers = count(100)
    changes: dict[str, Work] = {
        "a rule for the course": lambda: _rule(next(numbers)),
        "retagging every item": partial(_retag_every_item, course),
    }
    for what, change in changes.items():
        rounds = []
        for _round in range(ROUNDS):
            courses.analyse_tables()
            plain, applied = seconds(reading), seconds(change)
            undo = partial(
                api.undo_action, course=COURSE, action=course.actions.latest("pk").pk, keep_earned=False
            )
            rounds.append((plain, applied, seconds(undo)))
        plain, applied, undone = map(median, zip(*rounds, strict=True))
        bench.ratio(f"{what}, as the {place} change", applied, name, plain, at_most=3)
        bench.ratio("undoing that", undone, name, plain, at_most=3)


def run(bench: Bench) -> None:
    sizes = bench.size(20_000, 1_000_000), bench.size(200, 5_000), bench.size(20, 200)
    course = courses.store(COURSE, courses.simulate(*sizes))
    _time(bench, course, "first")
    # The hardest case: each earlier change is a rule that keeps mastery on every answer of the course.
    for number in range(EARLIER_CHANGES):
        _rule(number)
    _time(bench, course, "20th")
    time_page(
        bench,
        "the history page",
        visit(signed_in(), reverse("mastery_app:actions", args=[COURSE])),
        user_list(),
    )
