"""The weekly e-mail: who gets it, when, and what it says."""

from datetime import UTC, datetime, timedelta
from smtplib import SMTPException
from unittest import mock

import pytest
import time_machine
from bs4 import BeautifulSoup
from django.core.mail import EmailMessage
from django.urls import reverse

from mastery_app import api, registry
from mastery_app.models import Course, MailedAsStuck, Subscription
from mastery_app.nightly import reports
from mastery_app.presenters.weekly_mail import sending
from tests.instructors.classes import answer, night

SITE = "https://lms.example.org"
STUCK = "0000000100"
PAGE = "mastery_app:weekly_mail"


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2026, 3, 2, 12, tzinfo=UTC)) as traveller:
        yield traveller


@pytest.fixture
def teacher(make_user, clock):
    user = make_user("teacher", email="teacher@example.org")
    api.set_course(course="alg", name="Algebra\n<i>one</i>")
    api.add_instructor(user=user, course="alg", may_change_rules=True)
    api.set_weekly_mail(user=user, course="alg", site_url=SITE)
    return user


@pytest.fixture
def mails(mailoutbox, django_capture_on_commit_callbacks, clock, settings):
    """Those that the night sends, some days later."""
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}  # Django 6.1

    def after(days, course="alg"):
        clock.shift(timedelta(days=days, minutes=-bool(days)))
        mailoutbox.clear()
        with django_capture_on_commit_callbacks(execute=True):
            night(course)
        return list(mailoutbox)

    return after


def headline(course, sections):
    return [registry.Headline("Unit 3 loses people.", "See this finding", "course_metrics:course_report")]


def test_what_it_says_and_where_its_links_lead(teacher, mails, client_for, monkeypatch):
    monkeypatch.setattr(registry, "headlines", [f"{__name__}.headline"])
    answer("<b>ann", "sums", STUCK)
    for number in range(10):
        answer(f"s{number}", "fractions", STUCK)
    answer("gone", "sums", STUCK, days=100)
    answer("left", "sums", STUCK)
    api.enrol(learner="left", course="alg", enrolled=False)
    answer("elsewhere", "sums", STUCK, course="geo")

    [mail] = mails(0)

    assert (mail.to, mail.subject) == (["teacher@example.org"], "This week in Algebra <i>one</i>")
    page = BeautifulSoup(mail.alternatives[0].content, "html.parser")
    parts = {h.text: [line.text for line in h.find_next("ul").select("li")] for h in page.select("h2")}
    assert parts == {
        "Newly stuck": ["fractions: s9, s8, s7, s6, s5, s4, s3, s2 and 2 more", "sums: <b>ann"],
        "What the class finds hard": ["fractions: 10% of 100 answers by 10 learners were right."],
        "Findings": ["See this finding: Unit 3 loses people."],
    }
    assert all(line in mail.body for lines in parts.values() for line in lines)
    assert not page.select("b, i")
    client = client_for(teacher)
    for link in {link["href"] for link in page.select("a")}:
        assert (link.startswith(SITE), link in mail.body) == (True, True)
        assert client.get(link.removeprefix(SITE)).status_code == 200


def test_it_comes_once_a_week_and_only_with_news(teacher, mails):
    answer("ann", "sums", "1111")
    assert mails(0) == []
    answer("bob", "sums", STUCK)
    assert "bob" in mails(1)[0].body
    answer("cat", "sums", STUCK, days=3)  # uploaded after the e-mail, but answered before it
    assert mails(0) == mails(6) == []
    [mail] = mails(1)
    assert ("bob" in mail.body, "cat" in mail.body) == (False, True)
    assert mails(7) == []
    answer("bob", "sums", "111" + STUCK, first=20)
    assert "bob" in mails(0)[0].body


def test_a_class_that_has_not_moved_is_not_reported_again(teacher, mails):
    for number in range(10):
        answer(f"s{number}", "fractions", "010")
    assert "finds hard" in mails(0)[0].body.lower()
    assert mails(7) == []
    answer("s0", "fractions", "0", first=3)
    assert len(mails(0)) == 1


def test_a_failure_fails_no_report_and_is_tried_again_but_nothing_is_sent_twice(teacher, mails, mailoutbox):
    answer("bob", "sums", STUCK)
    with mock.patch.object(EmailMessage, "send", side_effect=SMTPException):
        assert mails(0) == []
    read_before = Subscription.objects.get()
    assert "bob" in mails(1)[0].body
    MailedAsStuck.objects.all().delete()  # as another worker would have read it
    sending._send(read_before, reports.latest(read_before.course))
    assert len(mailoutbox) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda user: api.set_weekly_mail(user=user, course="alg", on=False),
        lambda user: api.remove_instructor(user=user, course="alg"),
        lambda user: type(user).objects.update(is_active=False),
        lambda user: type(user).objects.update(email=""),
        lambda user: Course.objects.update(archived=True),
    ],
    ids=["turned off", "no instructor", "inactive", "no address", "archived"],
)
def test_who_gets_none(teacher, mails, change):
    answer("bob", "sums", STUCK)
    change(teacher)
    assert mails(0) == []


def test_what_it_remembers_of_a_learner_is_exported_and_erased(teacher, mails):
    answer("bob", "sums", STUCK)
    mails(0)
    assert (
        api.export_learner(learner="bob", course="alg")["mastery_app.mailedasstuck"][0]["component"] == "sums"
    )
    api.erase_learner(learner="bob", course="alg")
    assert not MailedAsStuck.objects.exists()


def test_the_page_and_the_endpoint_are_each_editors_own(teacher, make_user, client_for):
    people = {
        name: make_user(name, email=f"{name}@example.org") for name in ("editor", "reader", "other", "ann")
    }
    api.add_instructor(user=people["editor"], course="alg", may_change_rules=True)
    api.add_instructor(user=people["reader"], course="alg")
    api.add_instructor(user=people["other"], course="geo", may_change_rules=True)
    api.enrol(user=people["ann"], course="alg")
    page, endpoint = reverse(PAGE, args=["alg"]), reverse("mastery_app:v1:weekly_mail", args=["alg"])
    for client in map(client_for, (people["reader"], people["other"], people["ann"])):
        responses = client.get(page), client.post(page, {"turn": "on"}), client.get(endpoint)
        responses += (client.put(endpoint, {"on": True}, "application/json"),)
        assert {response.status_code for response in responses} == {403}
    assert page not in client_for(people["reader"]).get(reverse("mastery_app:grid", args=["alg"])).text

    client = client_for(people["editor"])
    assert page in client.get(reverse("mastery_app:grid", args=["alg"])).text
    assert "Turn it off" in client.post(page, {"turn": "on"}, follow=True).text
    assert Subscription.objects.get(user=people["editor"]).site_url == "http://testserver"
    assert client.get(endpoint).json() == {"on": True}
    assert client.put(endpoint, {"on": False}, "application/json").json() == {"on": False}
    assert "Turn it on" in client.post(page, {"turn": "sideways"}, follow=True).text
    assert Subscription.objects.get().user == teacher


def test_bad_calls_say_what_is_wrong(teacher, make_user):
    api.add_instructor(user=(nameless := make_user()), course="alg", may_change_rules=True)
    for given, problem in [
        ({"site_url": None}, "need your site's address"),
        ({"site_url": "javascript:alert(1)"}, "Expected an address"),
        ({"user": nameless}, "no e-mail address"),
        ({"user": make_user(email="x@example.org")}, "for instructors"),
        ({"course": "none"}, "no course"),
    ]:
        with pytest.raises(api.InvalidInputError, match=problem):
            api.set_weekly_mail(**{"user": teacher, "course": "alg", "site_url": SITE} | given)
