import csv
import html
import io
import json
import re
from datetime import timedelta
from urllib.parse import urljoin

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone, translation

from course_metrics import api as metrics_api
from course_metrics.core.simulation import Calendar, HardQuiz, IgnoredRecommendations, LeavingSlide
from course_metrics.models import Event, ExternalQuantity, NightlyScore, ScoreChoices
from course_metrics.views.outline import pages as outline
from course_metrics.views.outline.holidays import Holidays
from course_metrics.views.reports.pages import PAGES
from course_metrics.views.reports.quiet import Quiet
from mastery_app import api
from mastery_app.models import Answer, Course
from tests.metrics.courses import click, exported, night, outlined, simulated
from tests.metrics.pages import address, saved, words

pytestmark = pytest.mark.django_db

CUT_OFF = """[...document.querySelectorAll(".mastery-scroll")]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.ariaLabel)"""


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
    return "Grade 100% 12"


def a_unit_of_500_slides():
    course = outlined(slides=(500,))
    for learner in range(3):
        click(course, str(learner), *((30 * n, "slide", f"u0s{n}") for n in range(500 - 100 * learner)))
    return "Path deviation 0% 3"


def answers_alone():
    for learner, score in enumerate([0.9, 0.9, 0.85, 0.5]):
        api.record_answer(learner=str(learner), course="chess", item="q", score=score)
    return "Grade 79% 4 Grade The share of a learner’s answers"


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
    assert "Looked for: units that lose people" in words(pages["course_report"])
    downloads = set()
    for response in pages.values():
        assert "<b>" not in response.text
        for card in response.text.split("<section")[1:]:
            links = [
                urljoin(response.request["PATH_INFO"], html.unescape(link))
                for link in re.findall(r'href="([^"]+\.csv)"', card)
            ]
            assert "<canvas" not in card or ("<table" in card and links)
            downloads.update(links)
    chart = json.loads(html.unescape(re.search('data-chart="(.*?)"', pages["drop_off"].text)[1]))
    assert {*titles, "Twin (u2)", "Twin (u3)"} - set(chart["y"]["names"]) == {"Twin"}
    for link in downloads:
        rows = list(csv.reader(io.StringIO(client.get(link).getvalue().decode())))
        assert len(rows) > 1
        assert not [cell for row in rows for cell in row if cell.startswith("=")]


def test_day_12_gives_an_early_warning_and_says_what_cannot_be_judged(client):
    course = outlined(slides=(3, 3))
    outline = metrics_api.get_outline(course="chess")
    outline[0]["slides"][1] |= {"title": "Forks & pins", "url": "/lessons/forks/"}
    metrics_api.set_outline(course="chess", units=outline)
    for learner in range(12):
        click(course, str(learner), (0, "slide", "u0s0"), (60, "slide", "u0s1"), (90, "logout"), days_ago=2)
    night(course)
    page = client.get(address())
    assert "No finding so far. Too early to tell Whether “Unit 0” loses people." in words(page)
    assert "notice--success" not in page.text
    assert "Unit 0 Too early to tell 0 12 0 0 12 0 Unit 1 Not reached" in words(page)

    for learner in range(12, 42):
        click(course, str(learner), (0, "slide", "u0s0"), (60, "slide", "u0s1"), (90, "logout"), days_ago=12)
    night(course)
    page = client.get(address())
    assert "Early warning: 30 of 42 learners have gone quiet in Unit 0." in words(page)
    assert "30 were last seen at “Forks & pins”" in words(page)
    assert 'href="/lessons/forks/">Open the slide' in page.text
    evidence = client.get(html.unescape(re.search(r'href="([^"]+)#chosen">See the evidence', page.text)[1]))
    link = BeautifulSoup(evidence.text, "html.parser").select_one("tr#chosen a")
    assert (link.text, link["href"]) == ("Forks & pins", "/lessons/forks/")
    assert saved(client, address(), "findings")[1][-2:] == ["Unit 0", "Forks & pins"]
    (finding,) = exported(course, "findings")
    assert (finding["slide"], finding["slide_title"], finding["early_warning"]) == (
        "u0s1",
        "Forks & pins",
        True,
    )
    assert exported(course, "slides")[1]["title"] == "Forks & pins"


@pytest.mark.standalone
def test_each_download_is_the_table_above_it_and_research_opens_with_its_conclusion(client):
    night(simulated(learners=30, cohorts=["a", "b"], calendar=Calendar(), days=30))
    for name, response in read_all(client).items():
        cards = BeautifulSoup(response.text, "html.parser").select("section:has(table)")
        if name in ("differences", "whole_course", "metric"):
            assert cards[0].select_one("h2 + .metrics-conclusions")
        else:
            assert not re.search(r"rank-sum|Mˢ|Whole course", words(response))
        for card in cards:
            shown = [[cell.text for cell in row.select("th, td")] for row in card.select("tr")]
            file = saved(
                client, address(name), re.search(r"=(.+)\.csv", card.find("a", string="CSV")["href"])[1]
            )
            assert [re.sub(r" \((%|seconds)\)$", "", heading) for heading in file[0]] == shown[0]
            for on_page, in_file in zip(shown[1:], file[1:], strict=True):
                assert all(map(is_same, on_page, in_file)), (on_page, in_file)


def is_same(on_page, in_file):
    if on_page == in_file or (on_page, in_file) == ("–", ""):
        return True
    if on_page == "< 0.001":
        return float(in_file) < 0.001
    minutes, rest = re.fullmatch(r"(?:(\d+) min ?)?([-\d.,e]*)(?: s|%)?", on_page).groups()
    return float(in_file) == pytest.approx(
        60 * int(minutes or 0) + float(rest.replace(",", "") or 0), abs=6e-4
    )


def test_cohorts_and_terms_are_compared_by_where_they_lose_people(client, instructor):
    for key, leaving in (("chess", 6), ("last-term", 3)):
        course = outlined(key, slides=(2, 2))
        for n in range(15):
            slides = ["u0s0"] if n < leaving else ["u0s0", "u0s1", "u1s0", "u1s1"]
            click(
                course,
                str(n),
                *((60 * i, "slide", s) for i, s in enumerate(slides)),
                (300, "logout"),
                days_ago=30,
            )
            api.enrol(learner=str(n), course=key, cohort="Day" if n < 12 else "Night" if n < 14 else "Alone")
        api.add_instructor(user=instructor, course=key)
        night(course)
    text = words(client.get(address("compare")))
    assert "Day loses most in “Unit 0”: 6 of 12 learners (50%). Some of its units cannot be judged." in text
    assert "Last-Term loses most in “Unit 0”: 3 of 15 learners (20%). The share" in text
    assert "Too small to show, with fewer than ten learners in any unit: “Alone” and “Night”." in text
    assert "Too small to score, with fewer than two learners who have results: “Alone”." in text
    assert saved(client, address("compare"), "term-losses") == [
        ["Unit", "Chess (%)", "Last-Term (%)"],
        ["Unit 0", "40", "20"],
        ["Unit 1", "Too few", "0"],
    ]


def test_a_quantitys_average_stands_before_its_score(client):
    answers_alone()
    night(Course.objects.get())
    headings, grade = saved(client, address("whole_course"), "quantity-scores")
    assert (headings[1:3], grade[:3]) == (["Average (%)", "Score"], ["Grade", "79", "0.44"])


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
    for key in ("chess", "last-term", "not-mine"):
        course = outlined(key, slides=(1,), questions=(1,))
        for learner in range(3):
            api.record_answer(learner=str(learner), course=key, item="u0q0", score=learner / 2)
        night(course)
    api.add_instructor(user=instructor, course="last-term")
    NightlyScore.objects.update(day=timezone.now().date() - timedelta(days=3))
    night(Course.objects.get(key="chess"))
    page = client.get(address("compare"))
    assert "Each night's course score" in words(page)
    assert "Last-Term" in words(page)
    assert "Not-Mine" not in words(page)
    saved = client.get(address("compare"), {"download": "runs.csv"}).getvalue().decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(saved))
    assert [(row["Course"], row["Scored alike"]) for row in rows] == [("Chess", "Yes"), ("Last-Term", "Yes")]
    assert "No other course" in words(client.get(address("compare"), {"search": "mine\0"}))


def test_a_course_without_a_score_lists_the_others_but_is_like_none_of_them(client, instructor):
    for learner in range(3):
        api.record_answer(learner=str(learner), course="last-term", item="q", score=learner / 2)
    api.add_instructor(user=instructor, course="last-term")
    night(Course.objects.get(key="last-term"))
    assert "No other course" not in words(client.get(address("compare"), {"search": "last"}))
    row = dict(zip(*saved(client, address("compare"), "runs"), strict=True))
    assert (row["Course"], row["Scored alike"]) == ("last-term", "")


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
    titles = [f"Adding and subtracting fractions with unlike denominators, part {n}" for n in range(6)]
    course = simulated(learners=30, titles=[*titles, "0f" * 30], cohorts=["Monday mornings", "Fridays"])
    api.add_instructor(user=instructor, course="chess", may_change_rules=True)
    night(course)
    night(simulated("last-term", learners=3))
    api.add_instructor(user=instructor, course="last-term")
    sign_in(instructor)
    for report in (*PAGES, Quiet, *outline.PAGES, Holidays):
        page.goto(live_server.url + address(report.name))
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        page.set_viewport_size({"width": 1280, "height": 700})
        assert page.evaluate(CUT_OFF) == [], report.name
        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, report.name
        if report.name == "compare":
            assert page.get_by_role("region", name="Other runs and courses").is_visible()
            assert [title for title in page.evaluate(CUT_OFF) if "loses people" not in title] == []
    (before,) = exported(course, "course-score")
    page.goto(live_server.url + address("choices"))
    page.get_by_label("Grade").fill("2.5")
    page.get_by_label("Consistency alone").check()
    page.get_by_label("part 0").uncheck()
    page.get_by_role("button", name="Save and score again").click()
    page.get_by_role("heading", name="Course score").wait_for()
    chosen = ScoreChoices.objects.get()
    assert (chosen.weights, chosen.balance, chosen.skipped_units) == ({"grade": 2.5}, 0, ["u0"])
    (score,) = exported(course, "course-score")
    assert score["score"] == pytest.approx(score["consistency"])
    assert page.locator(".metrics-figure").first.inner_text() == f"{score['score']:.2f}"
    assert f"was {before['score']:.2f} in the last report, and is now {score['score']:.2f}" in page.content()
