"""Each instructor's and learner's page of `mastery_app`, beside Django admin's list of 100 users."""

from dataclasses import replace

import numpy as np
from django.contrib.auth import get_user_model
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from benchmarks import courses, first_views
from benchmarks.harness import Bench, Work
from benchmarks.yardsticks import Yardstick, signed_in, user_list, visit
from mastery_app import api, progress
from mastery_app.catalog import prerequisites
from mastery_app.core.concerns import Concern
from mastery_app.models import Course, Learner, Progress
from mastery_app.models.fields import now_microseconds
from mastery_app.nightly import runner

COURSE = "pages"


def build(learners: int, components: int, answers: int) -> Course:
    """A class with accounts, cohorts and prerequisites, whose latest answers are from today."""
    simulated = courses.simulate(answers, learners, components)
    course = courses.store(
        COURSE, replace(simulated, at=simulated.at - simulated.at.max() + now_microseconds())
    )
    users = get_user_model().objects
    users.bulk_create(users.model(username=f"Learner {number}") for number in range(learners))
    rows = list(course.learners.order_by("pk"))
    for number, (learner, user) in enumerate(zip(rows, users.order_by("pk"), strict=True)):
        learner.user, learner.cohort, learner.enrolled = user, f"Group {number % 20}", number % 50 != 49
    Learner.objects.bulk_update(rows, ["user", "cohort", "enrolled"], batch_size=200)
    chains = {f"component{n}": [f"component{n - 1}"] for n in np.flatnonzero(np.arange(components) % 5)}
    prerequisites.set_by_keys(COURSE, dict(chains))
    runner.run(course)
    courses.analyse_tables()
    return course


def addresses(stuck: Progress) -> tuple[dict[str, str], dict[str, str]]:
    """The instructor's and the learner's."""

    def url(name: str, **arguments: object) -> str:
        return reverse(f"mastery_app:{name}", kwargs={"course": COURSE, **arguments})

    key, grid = stuck.component.key, url("grid")
    taught = {
        "home": reverse("mastery_app:home"),
        "overview": url("course_report"),
        "who is stuck": url("help"),
        "who stopped": url("help") + "?show=stopped",
        "who never started": url("help") + "?show=never-started",
        "grid": grid,
        "grid, searched": f"{grid}?search=learner+4&cohort=Group+4",
        "grid, by components mastered": f"{grid}?sort=-mastered&page=3",
        "grid, stuck only, by a component": f"{grid}?sort={stuck.component_id}&stuck=on",
        "a learner": url("learner", learner=stuck.learner_id),
        "a learner on a component": url("standing", learner=stuck.learner_id, component=key),
        "a component": url("component", component=key),
        "content": url("content"),
        "actions": url("actions"),
        "thresholds": url("thresholds"),
        "a component's thresholds": url("component_thresholds", component=key),
    }
    return taught, {"my progress": url("my_course"), "why this status": url("my_component", component=key)}


def time_later_views(bench: Bench, name: str, page: Work, yardstick: Yardstick) -> None:
    page()
    with CaptureQueriesContext(connection) as queries:
        page()
    bench.compare(f"{name} ({len(queries)} queries)", page, *yardstick, at_most=3, rounds=7)


def time_page(bench: Bench, name: str, page: Work, yardstick: Yardstick) -> None:
    time_later_views(bench, name, page, yardstick)
    first, theirs = first_views.measure(page, yardstick[1])
    bench.ratio("  its first view in a process", first, yardstick[0], theirs, at_most=3)


def measure(bench: Bench) -> None:
    users, yardstick = get_user_model().objects, user_list()
    stuck = progress.with_concern(Concern.STUCK).filter(learner__enrolled=True).latest("last_at")
    api.add_instructor(user=(instructor := users.create(username="instructor")), course=COURSE)
    for user, pages in zip(
        (instructor, users.get(mastery_learners=stuck.learner)), addresses(stuck), strict=True
    ):
        for name, address in pages.items():
            time_page(bench, name, visit(signed_in(user), address), yardstick)


def run(bench: Bench) -> None:
    build(bench.size(200, 5000), bench.size(20, 200), bench.size(20_000, 1_000_000))
    measure(bench)
