"""The admin, the threshold pages, and previewing and comparing rules."""

from io import StringIO

from django.core.management import call_command
from django.urls import reverse

from benchmarks import courses
from benchmarks.harness import Bench, seconds
from benchmarks.pages import time_page
from benchmarks.yardsticks import reading_answers, signed_in, user_list, visit
from mastery_app.models import Course


def run(bench: Bench) -> None:
    sizes = bench.size(20_000, 1_000_000), bench.size(200, 5_000), bench.size(20, 200)
    course = courses.store("c", courses.simulate(*sizes))
    call_command("mastery_nightly", stdout=StringIO(), stderr=StringIO())
    _pages(bench, course)
    _changes(bench, course)


def _pages(bench: Bench, course: Course) -> None:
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
    }
    yardstick, client = user_list(), signed_in()
    for what, address in pages.items():
        time_page(bench, what, visit(client, address), yardstick)


def _changes(bench: Bench, course: Course) -> None:
    component = course.components.all()[0]
    yardstick, client = user_list(), signed_in()
    name, reading = reading_answers()
    everything = seconds(reading)
    change, compare = (reverse(f"mastery_app:{name}", args=["c"]) for name in ("change_rule", "compare"))
    form = {"step": "preview", "criterion": "ncc"}
    preview = visit(client, change, form | {"components": component.pk})
    bench.compare("preview for a component", preview, *yardstick, rounds=3)
    time_page(bench, "comparing rules, on the busiest component", visit(client, compare), yardstick)

    for what, whole in {
        "preview for the course": visit(client, change, form),
        "compare on the course": visit(client, f"{compare}?component="),
    }.items():
        bench.ratio(what, seconds(whole), name, everything)
