"""Old events are folded into totals, and no figure changes."""

import pytest

from course_metrics.core.simulation import Calendar
from course_metrics.models import Event, FoldedEvents, Slide
from course_metrics.services import retention
from mastery_app.core.times import DAY
from mastery_app.models.fields import now_microseconds
from tests.metrics.courses import EXAMPLE, click, every_table, exported, night, outlined, simulated

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "calendar", [None, pytest.param(Calendar(looking_ahead=0.3), marks=pytest.mark.standalone)]
)
def test_retention_is_off_by_default_and_changes_no_figure(settings, calendar):
    course = simulated(learners=40, calendar=calendar, days=24 if calendar else 120)
    night(course)
    before, events = every_table(course), Event.objects.count()
    assert not FoldedEvents.objects.exists()
    for days in (15, 1) if calendar else (80, 40, 1, 2):
        settings.MASTERY = {"EVENT_RETENTION_DAYS": days}
        night(course)
        assert every_table(course) == before
        assert not Event.objects.filter(at__lt=now_microseconds() - (days + 1) * DAY).exists()
    assert Event.objects.count() < events / 10


def test_folding_keeps_an_open_slide_and_ignores_a_second_import(settings):
    settings.MASTERY = {"EVENT_RETENTION_DAYS": 5}
    course = outlined()
    click(course, "ann", *EXAMPLE[:3], days_ago=9)
    night(course)
    assert not Event.objects.exists()
    click(course, "ann", *EXAMPLE, days_ago=9)
    night(course)
    assert exported(course, "quantities")[0]["time_spent"] == 693


def test_folded_time_counts_once_its_slide_joins_the_outline(settings):
    settings.MASTERY = {"EVENT_RETENTION_DAYS": 5}
    course = outlined()
    course.slides.update(unit=None, position=None)
    click(course, "ann", *EXAMPLE, days_ago=9)
    night(course)
    assert exported(course, "quantities") == []
    Slide.objects.update(unit=course.units.get(), position=0)
    night(course)
    assert exported(course, "quantities")[0]["time_spent"] == 693


def test_an_old_event_that_arrives_during_folding_is_kept(settings):
    settings.MASTERY = {"EVENT_RETENTION_DAYS": 5}
    course = outlined()
    click(course, "ann", *EXAMPLE[1:], days_ago=9)
    folding = retention.RetentionStep(course)
    output = folding.compute(*folding.parts())
    click(course, "ann", EXAMPLE[0], days_ago=9)
    output.store(None)
    night(course)
    assert exported(course, "quantities")[0]["time_spent"] == 693
