"""The Thresholds page, the nightly fit, and setting a target."""

from itertools import cycle

from django.urls import reverse

from benchmarks import courses
from benchmarks.harness import Bench
from benchmarks.pages import time_page
from benchmarks.yardsticks import reading_answers, signed_in, user_list, visit
from mastery_app import api
from mastery_app.nightly import runner
from mastery_app.nightly.targets import TargetStep

COURSE = "c"


def run(bench: Bench) -> None:
    sizes = bench.size(20_000, 1_000_000), bench.size(200, 5_000), bench.size(20, 200)
    course = courses.store(COURSE, courses.simulate(*sizes))
    runner.run(course)
    pages, reading, client = user_list(), reading_answers(), signed_in()
    page = visit(client, reverse("mastery_app:thresholds", args=[COURSE]))
    preview = f"{reverse('mastery_app:change_rule', args=[COURSE])}?source=target&accuracy=0.85"
    accuracies = cycle([0.8, 0.9])

    time_page(bench, "the Thresholds page", page, pages)
    bench.compare("the nightly fit and figures", lambda: TargetStep(course).compute(None), *reading, rounds=3)
    bench.compare("previewing a target", visit(client, preview), *reading, rounds=3)
    bench.compare(
        "setting a target",
        lambda: api.set_target(course=COURSE, accuracy=next(accuracies)),
        *reading,
        rounds=3,
    )
    time_page(bench, "the Thresholds page, right after that", page, pages)
    for topic in course.components.all():  # so that no fit is the one in the rule any more
        api.record_answer(learner="newcomer", course=COURSE, item=topic.key, components=[topic.key], score=1)
    runner.run(course)
    time_page(bench, "the Thresholds page, a night later", page, pages)
    overview = visit(client, reverse("mastery_app:course_report", args=[COURSE]))
    time_page(bench, "the overview, a night later", overview, pages)
