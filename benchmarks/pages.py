"""Each instructor's and learner's page of `mastery_app`, beside Django admin's list of 100 users."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from django.contrib.auth import get_user_model
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from benchmarks import courses
from benchmarks.harness import Bench
from mastery_app import api
from mastery_app.models import Alert, Course, Learner
from mastery_app.models.fields import now_microseconds
from mastery_app.services.courses import prerequisites
from mastery_app.services.night import nightly
from mastery_app.services.output import charts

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
    nightly.run(course)
    courses.analyse_tables()
    return course


def addresses(alert: Alert) -> tuple[dict[str, str], dict[str, str]]:
    """The instructor's and the learner's."""

    def url(name: str, **arguments: object) -> str:
        return reverse(f"mastery_app:{name}", kwargs={"course": COURSE, **arguments})

    key, grid = alert.component.key, url("grid")
    taught = {
        "home": reverse("mastery_app:home"),
        "overview": url("course_report"),
        "who is stuck": url("help"),
        "who stopped": url("help") + "?show=stopped",
        "grid": grid,
        "grid, searched": f"{grid}?search=learner+4&cohort=Group+4",
        "grid, by components mastered": f"{grid}?sort=-mastered&page=3",
        "grid, stuck only, by a component": f"{grid}?sort={alert.component_id}&stuck=on",
        "a learner": url("learner", learner=alert.learner_id),
        "a learner on a component": url("standing", learner=alert.learner_id, component=key),
        "a component": url("component", component=key),
        "content": url("content"),
        "actions": url("actions"),
        "thresholds": url("thresholds"),
        "a component's thresholds": url("component_thresholds", component=key),
    }
    return taught, {"my progress": url("my_course"), "why this status": url("my_component", component=key)}


def fetcher(client: Client, address: str, *, redraw: bool = False) -> Callable[[], None]:
    def fetch() -> None:
        if redraw:
            charts._svg.cache_clear()
        if (status := client.get(address).status_code) != 200:
            raise RuntimeError(f"{address} answered {status}.")

    return fetch


def measure(bench: Bench) -> None:
    users = get_user_model().objects
    alert = Alert.objects.filter(learner__enrolled=True).latest("recency")
    admin, instructor, learner = Client(), Client(), Client()
    admin.force_login(users.get_or_create(username="admin", is_staff=True, is_superuser=True)[0])
    instructor.force_login(user := users.get_or_create(username="instructor")[0])
    api.add_instructor(user=user, course=COURSE)
    learner.force_login(users.get(mastery_learners=alert.learner))
    yardstick = ("the admin's 100 users", fetcher(admin, reverse("admin:auth_user_changelist")))
    yardstick[1]()
    for client, pages in zip((instructor, learner), addresses(alert), strict=True):
        for name, address in pages.items():
            has_chart = b"mastery-chart" in client.get(address).content
            with CaptureQueriesContext(connection) as queries:
                fetcher(client, address)()
            bench.compare(f"{name} ({len(queries)} queries)", fetcher(client, address), *yardstick, at_most=3)
            if has_chart:  # as on a process's first view of it
                anew = fetcher(client, address, redraw=True)
                bench.compare(f"{name}, its charts drawn anew", anew, *yardstick, rounds=3)


def run(bench: Bench) -> None:
    build(bench.size(200, 5000), bench.size(20, 200), bench.size(20_000, 1_000_000))
    measure(bench)
