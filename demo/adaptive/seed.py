"""Describe the course to django-mastery, and fill it with a simulated cohort."""

from typing import Any

from django.urls import reverse

from course_metrics import api as metrics
from course_metrics.core.simulation import LeavingSlide
from demo.adaptive.content import COURSE, TITLE, UNITS
from mastery_app import api as mastery


def set_up() -> None:
    mastery.set_course(course=COURSE, name=TITLE)
    mastery.set_rule(course=COURSE, criterion="ncc", threshold=4)
    outline = [
        {
            "key": unit.key,
            "title": unit.title,
            "slides": [
                {
                    "key": slide.key,
                    "title": slide.title,
                    "kind": "video" if slide.video else "text",
                    "url": reverse("adaptive:slide", args=[unit.key, number]),
                }
                for number, slide in enumerate(unit.slides, 1)
            ],
            "items": [question.key for question in unit.questions],
        }
        for unit in UNITS.values()
    ]
    metrics.set_outline(course=COURSE, units=outline)
    metrics.set_adaptive_path(
        course=COURSE, diagnostic="diagnostic", placement={"checks": 0.6, "tactics": 0.85, "endgames": 1}
    )
    metrics.set_quantity(course=COURSE, quantity="rating", label="Chess rating", maximum=2000)
    for question in (question for unit in UNITS.values() for question in unit.questions):
        mastery.set_component(
            course=COURSE, component=question.component, name=UNITS[question.component].title
        )
        mastery.set_item(
            course=COURSE, item=question.key, name=question.text, components=[question.component]
        )


def seed(instructor: Any) -> None:
    set_up()
    mastery.add_instructor(user=instructor, course=COURSE, may_change_rules=True)
    # Many of the simulated learners give up on one slide, for the report to find.
    metrics.simulate_cohort(
        course=COURSE,
        learners=300,
        fault=LeavingSlide(unit=4, slide=1),
        cohorts=["Morning", "Evening"],
        quantity="rating",
    )
