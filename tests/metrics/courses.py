"""Courses in the database, for the reports' tests and benchmarks."""

from itertools import count

from course_metrics import api as metrics_api
from course_metrics.core.simulation import CourseShape
from course_metrics.services import exports
from course_metrics.services.simulation import fill_course
from mastery_app import api
from mastery_app.core.times import DAY, SECOND
from mastery_app.models import Course, Report
from mastery_app.models.fields import now_microseconds, to_datetime
from mastery_app.nightly import runner
from mastery_app.presenters.output import spreadsheets, tables

_keys = count(1)


def outlined(key="chess", slides=(4,), questions=None, titles=None):
    """Units are u0, u1, …; the slides of u0 are u0s0, u0s1, … and its items u0q0, …"""
    api.set_course(course=key, name=key.title())
    units = [
        {
            "key": f"u{position}",
            "title": titles[position] if titles else f"Unit {position}",
            "slides": [f"u{position}s{n}" for n in range(size)],
            "items": [f"u{position}q{n}" for n in range(questions[position] if questions else 0)],
        }
        for position, size in enumerate(slides)
    ]
    metrics_api.set_outline(course=key, units=units)
    for position, unit in enumerate(units):
        for item in unit["items"]:
            api.set_item(course=key, item=item, components=[f"skill{position}"])
    return Course.objects.get(key=key)


def simulated(key="chess", learners=120, shape=None, titles=None, **how):
    shape = shape or CourseShape()
    course = outlined(key, shape.slides, shape.questions, titles)
    metrics_api.set_adaptive_path(course=key, diagnostic="u1")
    api.set_rule(course=key, criterion="ncc", threshold=3)
    fill_course(key, learners, **how)
    return course


def click(course, learner, *events, days_ago=1):
    """Each event is a second, a type and perhaps a slide's key."""
    start = (now_microseconds() // DAY - days_ago) * DAY
    metrics_api.record_events(
        learner=learner,
        course=course.key,
        events=[
            {"id": str(next(_keys)), "at": to_datetime(start + second * SECOND), "type": kind}
            | ({"slide": slide[0]} if slide else {})
            for second, kind, *slide in events
        ],
    )
    return course.learners.get(outside_id=learner)


def night(course):
    report = runner.run(Course.objects.get(pk=course.pk))
    assert report.status == Report.Status.PUBLISHED, report.error
    return report


def exported(course, name):
    return list(spreadsheets.records(tables.build(name, course)))


# For `click`: 30 s, 3 s and 60 s on three slides, and 600 s more after a hidden tab returns.
EXAMPLE = [
    (0, "slide", "u0s0"),
    (30, "slide", "u0s1"),
    (33, "slide", "u0s2"),
    (93, "background"),
    (200, "pause"),
    (400, "foreground"),
    (1400, "unit_exit"),
    (1500, "login"),
]


def every_table(course):
    return {name: exported(course, name) for name in exports.TABLES}
