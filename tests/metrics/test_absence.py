"""Holidays, and the list of those who have gone quiet."""

from datetime import date, timedelta

import pytest
from django.utils import formats, timezone

from course_metrics import api as metrics_api
from course_metrics.models import Holiday
from course_metrics.services import nightly
from course_metrics.services.score_setup import Setup
from mastery_app import api
from mastery_app.core.times import DAY, SECOND
from mastery_app.models.fields import now_microseconds
from tests.metrics.courses import click, exported, night, outlined
from tests.metrics.pages import address, saved, words

pytestmark = pytest.mark.django_db


@pytest.fixture
def course(settings):
    settings.TIME_ZONE = "UTC"
    return outlined(slides=(2, 2), questions=(1, 0))


@pytest.fixture
def client(course, make_user, client_for):
    api.add_instructor(user=(user := make_user()), course="chess", may_change_rules=True)
    return client_for(user)


def days_ago(days):
    return timezone.now().date() - timedelta(days=days)


def stop(course, learner, slide, days):
    click(course, learner, (0, "slide", slide), (60, "logout"), days_ago=days)


def test_a_class_on_holiday_has_not_left_until_the_days_after_it_add_up(course, client, monkeypatch):
    for learner in range(12):
        stop(course, str(learner), "u0s0", 20)
    night(course)
    assert "Was the class on holiday?" in words(client.get(address()))
    client.post(address("holidays"), {"first_day": days_ago(18), "last_day": days_ago(3)})
    night(course)
    assert (exported(course, "findings"), exported(course, "drop-off")[0]["active"]) == ([], 12)
    assert "lists nobody" in words(client.get(address("quiet")))
    # They were away for two days before it, and have been for two or three since.
    for later, left in ((9, 0), (11, 12)):
        monkeypatch.setattr(nightly, "now_microseconds", lambda days=later: now_microseconds() + days * DAY)
        night(course)
        assert exported(course, "drop-off")[0]["left"] == left


def test_a_holiday_is_whole_days_in_the_sites_time_zone(course, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    course.holidays.create(first_day=date(1970, 1, 3), last_day=date(1970, 1, 3))
    assert Setup.of(course).holidays == [[(48 - 9) * 3600 * SECOND, (72 - 9) * 3600 * SECOND]]


def test_holidays_are_checked_and_changed_only_by_those_who_may(course, client, make_user, client_for):
    for first, last, problem in (
        ("2027-01-02", "2027-01-01", "cannot be before the first"),
        ("2027-01-01", "2072-01-01", "Check the years"),
        ("9999-12-31", "9999-12-31", "Check the years"),
        ("soon", "2027-01-01", "valid date"),
    ):
        assert problem in words(client.post(address("holidays"), {"first_day": first, "last_day": last}))
    own, foreign = (
        each.holidays.create(first_day=date(2027, 1, 1), last_day=date(2027, 1, 9))
        for each in (course, outlined("go"))
    )
    api.add_instructor(user=(reader := make_user()), course="chess")
    assert "Jan. 1, 2027 – Jan. 9, 2027" in words(client_for(reader).get(address("holidays")))
    assert client_for(reader).post(address("holidays"), {"remove": own.pk}).status_code == 403
    for pk in (foreign.pk, "x", own.pk):
        assert client.post(address("holidays"), {"remove": pk}).status_code == 302
    assert list(Holiday.objects.all()) == [foreign]
    assert {client_for(make_user()).get(address(page)).status_code for page in ("holidays", "quiet")} == {403}


def test_those_who_have_gone_quiet_are_named_until_they_come_back(course, client):
    assert "lists nobody" in words(client.get(address("quiet")))
    for learner, days in (("=ann", 9), ("bob", 30), ("cy", 12), ("di", 12), ("recent", 3)):
        stop(course, learner, "u0s0", days)
    api.record_answer(
        learner="ed", course="chess", item="u0q0", score=1, at=timezone.now() - timedelta(days=11)
    )
    night(course)
    metrics_api.record_events(
        learner="cy", course="chess", events=[{"id": "a", "type": "slide", "slide": "u0s1"}]
    )
    metrics_api.record_events(learner="bob", course="chess", events=[{"id": "a", "type": "login"}])
    api.record_answer(learner="di", course="chess", item="u0q0", score=1)
    assert saved(client, address("quiet"), "quiet-learners")[1:] == [
        [name, formats.date_format(days_ago(days)), place]
        for name, days, place in (("'=ann", 9, "u0s0"), ("ed", 11, "The quiz"), ("bob", 30, "u0s0"))
    ]
