"""Courses in the database, for the reports' tests and benchmarks."""

from itertools import count

from course_metrics.core.event_types import EventType
from course_metrics.core.simulation import CourseShape
from course_metrics.core.tables import DAY, SECOND
from course_metrics.models import AdaptivePath, Clickstream, Event, QuizItem, Slide, Unit
from course_metrics.services.simulation import fill_course
from mastery_app import api
from mastery_app.models import Course, Item, Learner, Report
from mastery_app.models.fields import now_microseconds
from mastery_app.services import nightly, spreadsheets, tables

_keys = count(1)


def outlined(key="chess", slides=(4,), questions=None, titles=None):
    """Units are u0, u1, …; the slides of u0 are u0s0, u0s1, … and its items u0q0, …"""
    api.set_course(course=key, name=key.title())
    course = Course.objects.get(key=key)
    for position, size in enumerate(slides):
        title = titles[position] if titles else f"Unit {position}"
        unit = Unit.objects.create(course=course, key=f"u{position}", title=title, position=position)
        Slide.objects.bulk_create(
            Slide(course=course, unit=unit, key=f"{unit.key}s{n}", position=n) for n in range(size)
        )
        for n in range(questions[position] if questions else 0):
            api.set_item(course=key, item=f"{unit.key}q{n}", components=[f"skill{position}"])
            QuizItem.objects.create(unit=unit, item=Item.objects.get(course=course, key=f"{unit.key}q{n}"))
    return course


def simulated(key="chess", learners=120, shape=None, titles=None, **how):
    shape = shape or CourseShape()
    course = outlined(key, shape.slides, shape.questions, titles)
    AdaptivePath.objects.create(course=course, diagnostic=course.units.get(key="u1"))
    api.set_rule(course=key, criterion="ncc", threshold=3)
    fill_course(key, learners, **how)
    return course


def click(course, learner, *events, days_ago=1):
    """Each event is a second, a type and perhaps a slide's key."""
    api.enrol(learner=learner, course=course.key)
    person = Learner.objects.get(course=course, outside_id=learner)
    slides = dict(course.slides.values_list("key", "pk"))
    start = (now_microseconds() // DAY - days_ago) * DAY
    Event.objects.bulk_create(
        Event(
            learner=person,
            key=next(_keys),
            at=start + second * SECOND,
            type=EventType[kind.upper()],
            slide_id=slides[slide[0]] if slide else None,
        )
        for second, kind, *slide in events
    )
    Clickstream.objects.update_or_create(learner=person, defaults={"version": next(_keys)})
    return person


def night(course):
    report = nightly.run(Course.objects.get(pk=course.pk))
    assert report.status == Report.Status.PUBLISHED, report.error
    return report


def exported(course, name):
    return list(spreadsheets.records(tables.build(name, course)))
