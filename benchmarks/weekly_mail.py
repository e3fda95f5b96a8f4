"""The weekly e-mail's page beside Django admin's list of users, also for a host that states its roster."""

from typing import Any

from django.contrib.auth import get_user_model
from django.test import override_settings
from django.urls import reverse

from benchmarks import courses
from benchmarks.harness import Bench
from benchmarks.pages import time_page
from benchmarks.yardsticks import signed_in, user_list, visit
from mastery_app import api, catalog
from mastery_app.catalog import roster
from mastery_app.models import Course

COURSE = "mail"


class RosterHost(api.Host):
    def roster(self, course: Course) -> Any:
        return get_user_model().objects.filter(username__startswith="Student")


def run(bench: Bench) -> None:
    learners, components = bench.size(200, 5000), bench.size(20, 3000)
    course = courses.store(COURSE, courses.simulate(bench.size(20_000, 1_000_000), learners, components))
    catalog.ensure_items(course, map(str, range(bench.size(500, 50_000) - course.items.count())))
    users = get_user_model().objects
    users.bulk_create(users.model(username=f"Student {number}") for number in range(learners))
    teacher = users.create(username="teacher", email="teacher@example.org")
    api.add_instructor(user=teacher, course=COURSE, may_change_rules=True)
    courses.analyse_tables()
    page, yardstick = (
        visit(signed_in(teacher), reverse("mastery_app:weekly_mail", args=[COURSE])),
        user_list(),
    )
    time_page(bench, "the weekly e-mail's page", page, yardstick)
    with override_settings(MASTERY={"HOST": f"{__name__}.RosterHost"}):
        roster.admit(course)
        time_page(bench, "  with a roster", page, yardstick)
