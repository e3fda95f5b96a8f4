import csv
import html
import io
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone, translation

from course_metrics.core.simulation import HardQuiz, IgnoredRecommendations, LeavingSlide
from course_metrics.models import Event, ExternalQuantity, NightlyScore, ScoreChoices
from course_metrics.views.reports.pages import PAGES
from mastery_app import api
from mastery_app.models import Answer, Course
from tests.metrics.courses import click, exported, night, outlined, simulated

pytestmark = pytest.mark.django_db


def address(name="course_report", course="chess"):
    return reverse(f"course_metrics:{name}", kwargs={"course": course})


def words(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


@pytest.fixture
def instructor(make_user):
    user = make_user()
    api.add_instructor(user=user, course="chess")
    return user


@pytest.fixture
def client(instructor, client_for):
    return client_for(instructor)


def read_all(client):
    """Every page's markup, none of which may hold an undefined number or read a log."""
    with CaptureQueriesContext(connection) as queries:
        pages = {page.name: client.get(address(page.name)) for page in PAGES}
    for log in (Event, Answer):
        assert not [query for query in queries if log._meta.db_table in query["sql"]]
    for name, response in pages.items():
        assert not re.search(r"\b(nan|inf|infinity|none|null|undefined)\b", words(response), re.I), name
        assert "NaN" not in response.text, name
    return pages


def an_empty_course():
    return "Not enough data yet"


def an_outline_that_nobody_opened():
    outlined(slides=(2, 0))
    return "Findings start once ten learners"


def one_learner():
    click(outlined(slides=(2, 2)), "ann", (0, "slide", "u0s0"), (9, "slide", "u1s0"), (20, "logout"))
    return "at least two learners"


def equal_values_and_an_unvisited_unit():
    course = outlined(slides=(1, 3, 1), questions=(1, 1, 0))
    for learner in map(str, range(12)):
        click(course, learner, (0, "slide", "u0s0"), (60, "slide", "u2s0"), (120, "logout"))
        api.record_answer(learner=learner, course="chess", item="u0q0", score=1)
    return "Consistency 1.00"


def a_unit_of_500_slides():
    course = outlined(slides=(500,))
    for learner in range(3):
        click(course, str(learner), *((30 * n, "slide", f"u0s{n}") for n in range(500 - 100 * learner)))
    return "from 3 learners"


def answers_alone():
    for learner, score in enumerate([0.9, 0.9, 0.85, 0.5]):
        api.record_answer(learner=str(learner), course="chess", item="q", score=score)
    return "Grade 0.44 0.00–1.00 0.79 0.50 4"


@pytest.mark.parametrize(
    "build",
    [
        an_empty_course,
        an_outline_that_nobody_opened,
        one_learner,
        equal_values_and_an_unvisited_unit,
        a_unit_of_500_slides,
        answers_alone,
    ],
)
def test_odd_courses_give_sensible_pages(client, build):
    expected = build()
    assert "after the first nightly run" in words(read_all(client)["course_report"])
    night(Course.objects.get())
    assert expected in words(read_all(client)["course_report"])


@pytest.mark.parametrize(
    ("fault", "sentence", "evidence"),
    [
        (
            LeavingSlide(),
            r"Unit 3 loses \d+% of those who reach it; most stop at slide 4\.",
            "slides of Unit 3",
        ),
        (HardQuiz(), r"The quiz in Unit 4 looks too hard: the average grade is \d+%\.", "Grade Each box"),
        (IgnoredRecommendations(), r"Learners ignore \d+% of the recommendations\.", "Moves between units"),
    ],
)
def test_the_first_finding_links_to_its_evidence(client, fault, sentence, evidence):
    night(simulated(fault=fault))
    response = client.get(address())
    assert re.search("What needs attention " + sentence, words(response))
    assert evidence in words(client.get(re.search(r'href="([^"]+)">See the evidence', response.text)[1]))
    first_pages = reverse("mastery_app:home"), reverse("mastery_app:course_report", args=["chess"])
    assert all(re.search(sentence, words(client.get(page))) for page in first_pages)
    Course.objects.get().units.update(derived=True)
    assert not re.search(sentence, words(client.get(first_pages[0])))


def test_every_chart_has_a_table_and_a_download_and_users_text_stays_text(client):
    titles = ["<b>x</b>", "=1+1", "Twin", "Twin", "constructor", "a'\"%s\\.b[0]", "__proto__"]
    course = simulated(titles=titles, cohorts=["=1+1", "<b>x</b>"], external="a/b.c")
    ExternalQuantity.objects.update(label="<b>x</b> %s")
    night(course)
    pages = read_all(client)
    assert "Nothing stands out" in words(pages["course_report"])
    downloads = set()
    for response in pages.values():
        assert "<b>" not in response.text
        for card in response.text.split("<section")[1:]:
            links = re.findall(r'href="([^"]+\.csv)"', card)
            assert "<svg" not in card or ("<table" in card and links)
            downloads.update(links)
    chart = pages["drop_off"].text.partition("<svg")[2].partition("</svg>")[0]
    assert {*titles, "Twin (u2)", "Twin (u3)"} - set(
        map(html.unescape, re.findall(">([^<]+)</text>", chart))
    ) == {"Twin"}
    for link in downloads:
        rows = list(csv.reader(io.StringIO(client.get(link).getvalue().decode())))
        assert len(rows) > 1
        assert not [cell for row in rows for cell in row if cell.startswith("=")]


def test_figures_follow_the_readers_locale(client, settings):
    answers_alone()
    night(Course.objects.get())
    settings.LANGUAGE_CODE = "de"
    with translation.override("de"):
        assert "0,44" in words(client.get(address()))


def test_only_those_who_teach_the_course_get_in(make_user, client_for, instructor):
    learner, other = make_user(), make_user(is_staff=True)
    api.enrol(user=learner, course="chess")
    api.add_instructor(user=other, course="go")
    for user in (learner, other):
        client = client_for(user)
        assert {client.get(address(page.name)).status_code for page in PAGES} == {403}
        assert client.post(address("choices")).status_code == 403


def test_a_trend_and_other_runs_of_ones_own_are_compared(client, instructor):
    for seed, key in enumerate(("chess", "last-term", "not-mine")):
        night(simulated(key, learners=15, seed=seed))
    api.add_instructor(user=instructor, course="last-term")
    NightlyScore.objects.update(day=timezone.now().date() - timedelta(days=3))
    night(Course.objects.get(key="chess"))
    page = client.get(address("compare"))
    assert "Each night's course score" in words(page)
    assert "Last-Term" in words(page)
    assert "Not-Mine" not in words(page)
    rows = csv.DictReader(io.StringIO(client.get(address("compare"), {"format": "csv"}).getvalue().decode()))
    assert [(row["course"], row["comparable"]) for row in rows] == [("chess", "True"), ("last-term", "True")]
    assert "No other course" in words(client.get(address("compare"), {"search": "mine\0"}))


def test_an_unknown_unit_or_quantity_in_the_address_shows_the_first(client):
    night(simulated(learners=5))
    assert "slides of Unit 0" in words(client.get(address("slides"), {"unit": "gone"}))
    assert "Time spent Each box" in words(client.get(address("units"), {"quantity": "gone"}))


@pytest.mark.parametrize(
    ("weight", "problem"), [("0", "at least one quantity"), ("nan", "Enter a number"), ("-1", "greater than")]
)
def test_bad_weights_are_refused(client, weight, problem):
    fields = re.findall(r'name="(weight_\w+)"', client.get(address("choices")).text)
    assert problem in words(client.post(address("choices"), dict.fromkeys(fields, weight)))
    assert not ScoreChoices.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_an_instructor_changes_the_scoring_in_a_browser(page, sign_in, live_server, instructor):
    course = simulated(learners=30)
    night(course)
    sign_in(instructor)
    page.set_viewport_size({"width": 375, "height": 700})
    for report in PAGES:
        page.goto(live_server.url + address(report.name))
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, report.name
    page.get_by_label("Grade").fill("2.5")
    page.get_by_label("Consistency alone").check()
    page.get_by_label("Unit 0").uncheck()
    page.get_by_role("button", name="Save and score again").click()
    page.get_by_role("heading", name="Course score").wait_for()
    chosen = ScoreChoices.objects.get()
    assert (chosen.weights, chosen.balance, chosen.skipped_units) == ({"grade": 2.5}, 0, ["u0"])
    (score,) = exported(course, "course-score")
    assert score["score"] == pytest.approx(score["consistency"])
    assert page.locator(".metrics-figure").first.inner_text() == f"{score['score']:.2f}"
