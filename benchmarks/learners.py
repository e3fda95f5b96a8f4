"""The tags and a learner's pages, against Django admin's list of 100 users."""

from collections.abc import Callable
from datetime import timedelta
from itertools import cycle

from django.contrib.auth import get_user_model
from django.db import transaction
from django.template import Context, Template
from django.test import override_settings
from django.urls import reverse
from django.utils import timezone

from benchmarks import courses
from benchmarks.harness import Bench
from benchmarks.pages import time_later_views, time_page
from benchmarks.yardsticks import signed_in, user_list, visit
from mastery_app import api
from mastery_app.catalog import prerequisites
from mastery_app.models import Component, Course

COURSE = "course"
TAGS = {
    "one bar": '{% mastery_bar course "component0" %}',
    "all bars": "{% mastery_bars course %}",
    "one bar for each component, in a loop": "{% for key in keys %}{% mastery_bar course key %}{% endfor %}",
    "next up": "{% mastery_next_up course %}",
}


def prepare(learners: int, components: int) -> list[str]:
    """The user "learner" has worked on every component, and has mastered and reviewed half of them."""
    courses.store(COURSE, courses.simulate(200 * learners, learners, components))
    keys = [f"component{number}" for number in range(components)]
    prerequisites.set_by_keys(
        COURSE, {key: keys[max(n - 12, 0) : max(n - 9, 0)] for n, key in enumerate(keys)}
    )
    api.set_rule(course=COURSE, criterion="ema", levels={"Familiar": 0.5, "Proficient": 0.75})
    user, start = get_user_model().objects.create_user("learner"), timezone.now() - timedelta(days=90)
    with transaction.atomic():
        for number, key in enumerate(keys):
            for attempt in range(12):
                api.record_answer(
                    user=user,
                    course=COURSE,
                    item=f"item{number * courses.ITEMS_PER_COMPONENT + attempt}",
                    components=[key],
                    score=int(number % 2 == 0 or (number >> attempt % 8) % 2 * (attempt % 4) > 0),
                    at=start + timedelta(days=3 * attempt),
                )
    courses.analyse_tables()
    return keys


def grow(topics: int, *, grouped: bool) -> None:
    """Add topics that nobody has started, up to so many, and put all of them in groups of 50 or in none."""
    course = Course.objects.get(key=COURSE)
    rows = course.components.exclude(key__startswith="group")
    rule = {"course": course, "rule_digest": rows[0].rule_digest}
    Component.objects.bulk_create(Component(key=f"more{n}", **rule) for n in range(rows.count(), topics))
    ids = list(rows.order_by("pk").values_list("pk", flat=True))
    for start in range(0, topics, 50) if grouped else ():
        group = Component.objects.create(key=f"group{start}", **rule)
        rows.filter(pk__in=ids[start : start + 50]).update(parent=group)
    courses.analyse_tables()


def run(bench: Bench) -> None:
    users = get_user_model().objects
    keys = prepare(bench.size(100, 5000), bench.size(20, 200))
    yardstick, client = user_list(), signed_in(users.get(username="learner"))
    context = {"user": users.get(username="learner"), "course": COURSE, "keys": keys}

    def tag(source: str) -> Callable[[], object]:
        template = Template("{% load mastery %}" + source)
        return lambda: template.render(Context(context))

    unseen = cycle(keys[1::2])  # each time another history
    works = {name: tag(source) for name, source in TAGS.items()} | {
        "my progress": visit(client, reverse("mastery_app:my_progress")),
        "why this status": lambda: visit(
            client, reverse("mastery_app:my_component", args=[COURSE, next(unseen)])
        )(),
    }
    with override_settings(MASTERY={"REVIEW": True}):
        for name, work in works.items():
            time_later_views(bench, name, work, yardstick)
        for grouped in (False, True):
            grow(topics := bench.size(300, 3000), grouped=grouped)
            what = f"my progress, {topics} topics {'in groups' if grouped else 'without groups'}"
            time_page(bench, what, works["my progress"], yardstick)
            bench.figure(what, len(client.get(reverse("mastery_app:my_progress")).content) / 1000, "kB")
