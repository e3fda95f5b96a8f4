import pytest
from django.contrib.auth import get_user_model
from django.urls import reverse

from mastery_app import api, signals
from tests.instructors.classes import COURSE, SPINNING, answer, grid, night, read, rows, to_do, url, words

SPINNER = {"course": COURSE, "learner": "spinner", "component": "fractions", "reason": "Seen in class"}


def listed(client, **query):
    return [
        f"{words(name)} on {words(lesson.h3.a)}"
        for lesson in read(client, url("help"), **query).select(".mastery-lesson")
        for name in lesson.select("tbody th")
    ]


def places_that_say_stuck(client):
    stuck = ".mastery-mark--stuck"
    says = {
        "home": "Help spinner" in words(read(client, reverse("mastery_app:home"))),
        "count": rows(read(client, url("course_report")))[2][-1] != "0",
        "list": listed(client),
        "grid": read(client, url("grid")).select(f"table {stuck}"),
        "filter": read(client, url("grid"), stuck="on").select("table"),
        "export": b"Stuck" in client.get(url("grid_download", format="csv")).getvalue(),
        "learner": read(client, url("learner", learner="spinner")).select(stuck),
        "standing": read(client, url("standing", learner="spinner", component="fractions")).select(stuck),
        "component": read(client, url("component", component="fractions")).select(stuck),
    }
    return {place: bool(found) for place, found in says.items()}


def test_the_stuck_are_told_apart_from_those_who_slipped_stopped_or_never_started(stories, client):
    assert listed(client) == ["spinner on Fractions"]
    assert listed(client, show="slipped") == ["slipper on Fractions"]
    assert listed(client, show="stopped") == ["leaver on Fractions"]
    assert [
        words(name) for name in read(client, url("help"), show="never-started").select(".mastery-names a")
    ] == ["newcomer"]
    name, status, right, answers, percent, _age, prerequisite = rows(read(client, url("help")))[1]
    assert [name, status, right, answers, percent, prerequisite] == [
        "spinner",
        "!Stuck",
        "4 of 10",
        "10",
        "25%",
        "Adding",
    ]


def test_help_is_grouped_by_topic_and_filtered_by_cohort_without_waiting_for_the_night(
    stories, client, monkeypatch
):
    answer("master", "adding", "000000", days=0)
    answer("newcomer", "fractions", "110" * 7, days=0)
    answer("worker", "fractions", "000000", first=3, days=0)
    on_fractions = [f"{name} on Fractions" for name in ("worker", "spinner", "newcomer")]
    assert listed(client) == [*on_fractions, "master on Adding"]
    assert listed(client, cohort="A") == ["master on Adding", "spinner on Fractions"]
    assert to_do(client)[0] == "Help 3 learners with Fractions There is trouble with 1 more topic."
    assert (
        words(read(client, url("help"))).count("Start with Adding: it is the weakest prerequisite of 3") == 1
    )
    monkeypatch.setattr("mastery_app.views.overview.LEARNERS_PER_LESSON", 2)
    more = read(client, url("help")).select_one(".mastery-lesson .mastery-note a")
    assert words(more) == "See all 3 learners: Fractions"
    assert [row[0] for row in rows(read(client, more["href"]))[1:]] == ["worker", "spinner", "newcomer"]


class RosterHost(api.Host):
    def roster(self, course):
        return get_user_model().objects.filter(is_staff=True)


def test_those_on_the_roster_who_never_came_are_shown(stories, client, make_user, settings):
    settings.MASTERY = {"HOST": f"{__name__}.RosterHost"}
    make_user("absent", is_staff=True)
    assert "Remind 2 learners to start" in words(read(client, reverse("mastery_app:home")))
    assert grid(client)[1][1:] == ["0", "Not started.", "Not started."]


@pytest.mark.parametrize(
    "remedy",
    [
        lambda: answer("spinner", "fractions", "1111", first=10, days=0.5),
        lambda: answer("spinner", "fractions", "1111" + "0" * 10, first=10, days=0.5),
        lambda: answer("spinner", "fractions", "11", first=10, days=0.5),
        lambda: api.grant_mastery(**SPINNER),
        lambda: api.set_rule(course=COURSE, criterion="ncc", threshold=1),
        lambda: api.restart_component(**SPINNER),
    ],
    ids=["earned", "earned and slipped", "three in a row", "granted", "easier rule", "restarted"],
)
def test_every_page_stops_saying_stuck_at_once(stories, client, remedy):
    assert all(places_that_say_stuck(client).values())
    remedy()
    assert not any(places_that_say_stuck(client).values())
    night()
    assert not any(places_that_say_stuck(client).values())


def test_someone_whose_mastery_was_revoked_can_be_stuck(stories, client):
    api.revoke_mastery(**SPINNER | {"learner": "master"})
    answer("master", "fractions", SPINNING, first=4, days=0)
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
