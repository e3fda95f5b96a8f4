import pytest
from django.urls import reverse

from mastery_app import api, signals
from mastery_app.models import Alert, Learner
from mastery_app.presenters.instructors import alerts
from tests.instructors.classes import COURSE, SPINNING, answer, night, read, rows, simulated, url, words

SPINNER = {"course": COURSE, "learner": "spinner", "component": "fractions", "reason": "Seen in class"}


def listed(client, **query):
    return [words(link) for link in read(client, url("help"), **query).select(".mastery-list__lead")]


def places_that_say_stuck(client):
    says = {
        "home": "spinner on" in words(read(client, reverse("mastery_app:home"))),
        "count": rows(read(client, url("course_report")))[2][-1] != "0",
        "list": listed(client),
        "grid": read(client, url("grid")).select(".mastery-status--stuck"),
        "filter": read(client, url("grid"), stuck="on").select("table"),
        "export": b"Stuck" in client.get(url("grid_download", format="csv")).getvalue(),
        "learner": read(client, url("learner", learner="spinner")).select(".mastery-status--stuck"),
        "standing": "Stuck."
        in words(read(client, url("standing", learner="spinner", component="fractions"))),
        "component": "spinner on" in words(read(client, url("component", component="fractions"))),
        "next up": alerts.stuck_components(Learner.objects.filter(outside_id="spinner")),
    }
    return {place: bool(found) for place, found in says.items()}


def test_the_stuck_are_told_apart_from_those_who_stopped(stories, client):
    assert listed(client) == ["spinner on Fractions"]
    assert listed(client, show="stopped") == ["leaver on Fractions"]
    assert "4 of 10 correct. Last tried 23 hours ago. Weakest prerequisite: Adding." in words(
        read(client, url("help"))
    ).replace("1 day", "23 hours")


@pytest.mark.parametrize(
    "remedy",
    [
        lambda: answer("spinner", "fractions", "1111", first=10, days=0.5),
        lambda: answer("spinner", "fractions", "1111" + "0" * 10, first=10, days=0.5),
        lambda: api.grant_mastery(**SPINNER),
        lambda: api.set_rule(course=COURSE, criterion="ncc", threshold=1),
        lambda: api.restart_component(**SPINNER),
    ],
    ids=["earned", "earned and slipped", "granted", "easier rule", "restarted"],
)
def test_a_mastered_or_restarted_learner_is_never_shown_as_stuck(stories, client, remedy):
    assert all(places_that_say_stuck(client).values())
    remedy()
    assert not any(places_that_say_stuck(client).values())
    night()
    assert not any(places_that_say_stuck(client).values())


def test_someone_whose_mastery_was_revoked_can_be_stuck(stories, client):
    api.revoke_mastery(**SPINNER | {"learner": "master"})
    answer("master", "fractions", SPINNING, first=4, days=0)
    night()
    assert listed(client) == ["master on Fractions", "spinner on Fractions"]


def test_someone_who_left_drops_out_at_once(stories, client):
    for name in ("spinner", "leaver"):
        api.enrol(course=COURSE, learner=name, enrolled=False)
    assert listed(client) == listed(client, show="stopped") == []


def test_the_host_hears_once_of_each_active_stuck_learner(stories, django_capture_on_commit_callbacks):
    heard = []

    def listen(progress, reason, prerequisite, **kwargs):
        heard.append((progress.learner, progress.component, reason, prerequisite))

    def news():
        heard.clear()
        with django_capture_on_commit_callbacks(execute=True):
            night()
        return heard

    signals.learner_stuck.connect(listen)
    answer("newcomer", "fractions", SPINNING)
    answer("long gone", "adding", SPINNING, days=400)
    assert news() == [("newcomer", "fractions", "wheel_spinning", "adding")]
    assert news() == []
    answer("newcomer", "fractions", "0", first=10)
    assert news() == []
    answer("long gone", "adding", "0", first=10)
    assert news() == [("long gone", "adding", "wheel_spinning", None)]


def test_the_fitted_model_finds_a_plateau_before_ten_answers(db):
    course = simulated([(-3.5, 0.05)], length=9)
    night(course.key)
    found = Alert.objects.all()
    assert {alert.reason for alert in found} == {"plateau"}
    assert max(alert.correct for alert in found) <= 2
