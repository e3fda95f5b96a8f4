"""The admin, the threshold pages, and previewing, applying, reverting and comparing rules."""

from collections.abc import Callable
from functools import partial
from io import StringIO
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from benchmarks import courses
from benchmarks.harness import Bench, seconds
from mastery_app.models import Answer, Course
from mastery_app.services.output import charts
from mastery_app.services.rules import backends, reverts, rulebook


def run(bench: Bench) -> None:
    sizes = bench.size(20_000, 1_000_000), bench.size(200, 5_000), bench.size(20, 200)
    course = courses.store("c", courses.simulate(*sizes))
    call_command("mastery_nightly", stdout=StringIO(), stderr=StringIO())
    users = get_user_model().objects
    users.bulk_create(get_user_model()(username=f"user{n}") for n in range(99))
    client = Client()
    client.force_login(users.create_superuser("admin"))

    def fetch(address: str, data: Any = None, *, drawn: bool = False) -> None:
        if not drawn:
            charts._svg.cache_clear()
        response = client.post(address, data) if data else client.get(address)
        if response.status_code != 200:
            raise RuntimeError(f"{address} answered {response.status_code}.")

    _pages(bench, course, fetch)
    _changes(bench, course, fetch)


def _pages(bench: Bench, course: Course, fetch: Callable[..., None]) -> None:
    component, learner = course.components.all()[0], course.learners.all()[0]
    answers = reverse("admin:mastery_app_answer_changelist")
    pages = {
        **{
            f"admin list of {name}s": reverse(f"admin:mastery_app_{name}_changelist")
            for name in ("course", "component", "item", "learner", "answer")
        },
        "answers of a course": f"{answers}?course={course.pk}",
        "answers of a learner, by search": f"{answers}?q={learner.outside_id}",
        "answers, by a key that none has": f"{answers}?q=unknown",
        "rule form": f"{reverse('admin:mastery_app_rule_edit')}?components={component.pk}",
        "thresholds of the course": reverse("mastery_app:thresholds", args=["c"]),
        "thresholds of a component": reverse("mastery_app:component_thresholds", args=["c", component.key]),
    }
    user_list = partial(fetch, reverse("admin:auth_user_changelist"), drawn=True)
    for what, address in pages.items():
        fetch(address)
        bench.compare(what, partial(fetch, address, drawn=True), "100 users", user_list, at_most=3, rounds=3)
    bench.compare(
        "that page, drawing its charts anew", partial(fetch, address), "100 users", user_list, rounds=3
    )


def _changes(bench: Bench, course: Course, fetch: Callable[..., None]) -> None:
    component = course.components.all()[0]
    columns = "learner", "item", "score", "at"
    everything = seconds(lambda: list(Answer.objects.values_list(*columns)))
    change, compare = (reverse(f"mastery_app:{name}", args=["c"]) for name in ("change_rule", "compare"))
    form = {"step": "preview", "criterion": "ncc"}
    user_list = partial(fetch, reverse("admin:auth_user_changelist"), drawn=True)
    for what, work in {
        "preview for a component": partial(fetch, change, form | {"components": component.pk}),
        "compare on a component": partial(fetch, f"{compare}?component={component.pk}"),
    }.items():
        bench.compare(what, work, "100 users", user_list, rounds=3)

    stricter = [rulebook.RuleChange(course, None, backends.build_rule({"criterion": "ncc", "threshold": 8}))]
    for what, whole in {
        "preview for the course": lambda: fetch(change, form),
        "compare on the course": lambda: fetch(compare),
        "apply to the course": lambda: rulebook.apply(stricter),
        "revert that": lambda: reverts.revert(course.actions.latest("pk")),
    }.items():
        bench.ratio(what, seconds(whole), "reading the answers through the ORM", everything)
