"""The pages for topics and questions in a large course, beside Django admin's list of 100 users."""

from dataclasses import replace

from django.contrib.auth import get_user_model
from django.db import transaction
from django.urls import reverse

from benchmarks import courses
from benchmarks.harness import Bench
from benchmarks.pages import time_page
from benchmarks.yardsticks import signed_in, user_list, visit
from mastery_app import api, catalog
from mastery_app.catalog import groups, prerequisites
from mastery_app.models import Course

COURSE = "topics"
TAGGED = 15  # questions of each topic


def build(learners: int, topics: int, answers: int) -> Course:
    """Topics are in groups of ten, and so are those groups. A tenth of the questions have no topic."""
    simulated = courses.simulate(answers, learners, topics)
    item = simulated.component * TAGGED + simulated.item % courses.ITEMS_PER_COMPONENT % TAGGED
    course = courses.store(COURSE, replace(simulated, item=item), TAGGED)
    with transaction.atomic():
        parents = {f"component{n}": f"group{n // 10}" for n in range(topics)}
        parents |= {group: f"part{int(group[5:]) // 10}" for group in parents.values()}
        ids = catalog.ensure_components(course, [*parents, *parents.values()])
        groups.set_parents(course, {ids[key]: ids[parent] for key, parent in parents.items()})
        catalog.ensure_items(course, (f"untagged{n}" for n in range(course.items.count() // 9)))
    prerequisites.set_by_keys(
        COURSE, {f"component{n}": [f"component{n - 1}"] for n in range(topics) if n % 5}
    )
    courses.analyse_tables()
    return course


def run(bench: Bench) -> None:
    course = build(bench.size(200, 5000), bench.size(100, 3000), bench.size(20_000, 1_000_000))
    teacher = get_user_model().objects.create(username="instructor")
    api.add_instructor(user=teacher, course=COURSE, may_change_rules=True)
    client, yardstick = signed_in(teacher), user_list()
    topics, questions = (reverse(f"mastery_app:{name}", args=[COURSE]) for name in ("topics", "questions"))
    topic = course.components.get(key="component1")
    pages = {
        "topics": topics,
        "topics, searched": f"{topics}?search=component+9&few",
        "a topic": reverse("mastery_app:topic", args=[COURSE, topic.key]),
        "questions": questions,
        "questions, the last page": f"{questions}?page=9999",
        "questions, searched": f"{questions}?search=item+77",
        "questions of a topic": f"{questions}?topic={topic.pk}",
    }
    for name, address in pages.items():
        time_page(bench, name, visit(client, address), yardstick)
    ticked = list(course.items.filter(key__startswith="untagged").values_list("pk", flat=True)[:50])
    preview = visit(client, questions, {"items": ticked, "topics": [topic.pk]})
    time_page(bench, "the preview of tagging 50 questions", preview, yardstick)
