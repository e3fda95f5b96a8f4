"""A small class whose every learner has a known story, and ways to look at it."""

import csv
import io
from datetime import timedelta
from itertools import count
from unittest.mock import patch

import numpy as np
from bs4 import BeautifulSoup
from django.urls import reverse
from django.utils import formats, timezone

from benchmarks import courses
from mastery_app import api
from mastery_app.core.arrays import sigmoid
from mastery_app.models import Course, Learner, Report
from mastery_app.nightly import runner

COURSE = "alg"
SPINNING = "0101001001"
_milliseconds = count()


def answer(learner, component, scores, *, days=1, first=0, course=COURSE, **more):
    """Answers to the items numbered from `first`, in order, some days ago."""
    for number, score in enumerate(scores, start=first):
        at = timezone.now() - timedelta(days=days) + timedelta(milliseconds=next(_milliseconds))
        given = {"learner": learner, "item": f"{component}{number}", "at": at} | more
        api.record_answer(course=course, components=[component], score=float(score), **given)


def night(course=COURSE):
    report = runner.run(Course.objects.get(key=course))
    assert report.status == Report.Status.PUBLISHED, report.error
    return report


def tell_stories():
    api.set_course(course=COURSE, name="Algebra")
    api.set_rule(course=COURSE, criterion="ncc", threshold=4, levels={"Familiar": 2})
    for key in ("adding", "fractions"):
        api.set_component(course=COURSE, component=key, name=key.title())
    api.set_prerequisites(course=COURSE, component="fractions", requires=["adding"])
    answer("master", "fractions", "1111", days=3)
    answer("slipper", "fractions", "1111000", days=3)
    answer("spinner", "adding", "01")
    answer("spinner", "fractions", SPINNING)
    answer("leaver", "fractions", "001", days=30)
    answer("worker", "fractions", "011")
    api.enrol(course=COURSE, learner="newcomer")
    for name, cohort in {"master": "A", "spinner": "A", "slipper": "B"}.items():
        api.enrol(course=COURSE, learner=name, cohort=cohort)
    night()


def simulated(curves, *, learners=150, length=12, flipped=(), course="sim"):
    """`curves` has a starting skill and a gain, in logits, for each component."""
    rng = np.random.default_rng(1)
    learner, component, position = np.indices((learners, len(curves), length)).reshape(3, -1)
    start, gain = np.array(curves).T[:, component]
    item = component * courses.ITEMS_PER_COMPONENT + (learner + position) % length
    chance = sigmoid(start + gain * position + rng.normal(size=learners)[learner])
    score = (rng.random(len(item)) < chance) ^ np.isin(item, flipped)
    at = (int(timezone.now().timestamp()) - 86_400 + 60 * position + learner) * 1_000_000
    with patch.object(courses, "analyse_tables"):  # VACUUM cannot run in a test's transaction
        return courses.store(course, courses.Answers(learner, component, item, score.astype(float), at))


def url(name, course=COURSE, **arguments):
    if "learner" in arguments:
        arguments["learner"] = Learner.objects.get(course__key=course, outside_id=arguments["learner"]).pk
    return reverse(f"mastery_app:{name}", kwargs={"course": course, **arguments})


def every_page(learner="spinner", component="fractions", item="fractions0", course=COURSE):
    plain = ("course_report", "help", "grid", "content", "actions")
    return [
        reverse("mastery_app:home"),
        *(url(name, course) for name in plain),
        *(f"{url('help', course)}?show={show}" for show in ("slipped", "stopped", "never-started")),
        url("learner", course, learner=learner),
        url("standing", course, learner=learner, component=component),
        url("learner_action", course, learner=learner, component=component, kind="grant"),
        url("component", course, component=component),
        url("restart_class", course, component=component),
        url("void_item", course, item=item),
    ]


def read(client, address, **query):
    response = client.get(address, query)
    assert response.status_code == 200, address
    return BeautifulSoup(response.content, "html.parser")


def words(element):
    return " ".join(element.get_text().split())


def rows(page, selector="table"):
    return [[words(cell) for cell in row.select("th, td")] for row in page.select_one(selector).select("tr")]


def grid(client, **query):
    """Each row with the details that its cells give on hover and focus."""
    return [
        [
            cell.a["aria-label"] if cell.select(".mastery-mark") else words(cell)
            for cell in row.select("th, td")
        ]
        for row in read(client, url("grid"), **query).select(".mastery-grid tr")
    ]


def to_do(client, address=None):
    return [words(line) for line in read(client, address or url("course_report")).select(".mastery-to-do li")]


def saved(client, address, **query):
    """The rows of a CSV download."""
    response = client.get(address, query)
    assert response.status_code == 200, address
    return list(csv.reader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def day(days_ago, written="SHORT_DATE_FORMAT"):
    return formats.date_format(
        timezone.template_localtime(timezone.now() - timedelta(days=days_ago)), written
    )


def progress(learner, component="fractions"):
    return api.get_progress(course=COURSE, learner=learner, component=component)
