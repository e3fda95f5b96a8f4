import io
from datetime import datetime

import pytest
from openpyxl import load_workbook

from mastery_app import api
from mastery_app.models import Component
from tests.instructors.classes import COURSE, answer, day, grid, read, rows, saved, simulated, url, words
from tests.support.commands import export

MASTER = {"course": COURSE, "learner": "master", "component": "fractions", "reason": "Copied"}
UNSTARTED = "Not started."


def exported(client, **query):
    return saved(client, url("grid_download", format="csv"), **query)


def test_each_story_has_a_mark_of_its_own_and_its_details(stories, client):
    answer("newcomer", "adding", "110" * 7)
    assert rows(read(client, url("grid"))) == [
        ["Learner", "Mastered", "Adding", "Fractions"],
        ["leaver", "0", "·", "–"],
        ["master", "1", "·", "✓"],
        ["newcomer", "0", "∞", "·"],
        ["slipper", "1", "·", "↓"],
        ["spinner", "0", "25", "!"],
        ["worker", "0", "·", "50"],
    ]
    assert [row[2:] for row in grid(client)[1:]] == [
        [UNSTARTED, "Stopped. 25% of the way."],
        [UNSTARTED, f"Mastered. Reached on {day(3)}. Level: Familiar."],
        ["Long practice. 21 answers so far. 6 of the last 10 right. 0% of the way.", UNSTARTED],
        [UNSTARTED, f"Slipped. 4 of the last 7 right. Reached on {day(3)}."],
        ["Practising. 25% of the way.", "Stuck. 4 of the last 10 right. 25% of the way."],
        [UNSTARTED, "Practising. 50% of the way. Level: Familiar."],
    ]


def test_search_sort_and_filters_hold_on_screen_and_in_the_download(stories, client):
    fractions = Component.objects.get(key="fractions").pk
    for query, expected in [
        ({}, "leaver master newcomer slipper spinner worker"),  # three of them are in no cohort
        ({"search": " ER  sp"}, "spinner"),
        ({"cohort": "A", "sort": "-name"}, "spinner master"),
        ({"sort": "-mastered"}, "master slipper leaver newcomer spinner worker"),
        ({"sort": fractions}, "spinner slipper leaver worker newcomer master"),
        ({"sort": f"-{fractions}"}, "master newcomer worker leaver slipper spinner"),
        ({"stuck": "on", "sort": "?", "page": "9" * 30, "columns": "x"}, "spinner"),
        ({"cohort": "no such cohort"}, ""),
    ]:
        for table in (grid(client, **query), exported(client, **query)):
            assert [row[0] for row in table[1:]] == expected.split()


@pytest.mark.standalone
def test_a_topics_heading_and_its_page_both_put_those_who_need_help_first(stories, client):
    heading = read(client, url("grid")).select("thead a")[-1]
    button = read(client, url("component", component="fractions")).select_one("a.mastery-button")
    for address in (url("grid") + heading["href"], button["href"]):
        assert rows(read(client, address))[1][0] == "spinner"


def test_a_revocation_shows_until_it_is_undone_outgrown_or_restarted(stories, client):
    def cell():
        return rows(read(client, url("grid"), search="master"))[1][3], grid(client, search="master")[1][3]

    revocation = api.revoke_mastery(**MASTER)
    assert cell()[0] == "⊘"
    assert cell()[1].startswith(f"Revoked. Mastery was revoked on {day(0)}.")
    assert exported(client, search="master")[1][7:10:2] == ["Revoked", day(0, "Y-m-d")]
    api.undo_action(course=COURSE, action=revocation)
    assert cell()[0] == "✓"
    api.revoke_mastery(**MASTER)
    answer("master", "fractions", "000000", first=4, days=0)
    assert cell()[0] == "!⊘"
    api.restart_class(course=COURSE, component="fractions", reason="A new term")
    assert cell() == ("·", UNSTARTED)


@pytest.mark.standalone
def test_the_download_has_a_column_for_each_fact_and_opens_in_excel(stories, client):
    api.set_component(course=COURSE, component="fractions", name="Brüche")
    assert client.get(url("grid_download", format="csv")).getvalue().startswith(b"\xef\xbb\xbfLearner,")
    table = exported(client, cohort="A")
    assert [row[:3] + row[7:] for row in table] == [
        [
            "Learner",
            "Cohort",
            "Topics mastered",
            "Brüche: status",
            "Brüche: progress (%)",
            "Brüche: date",
            "Brüche: level",
        ],
        ["master", "A", "1", "Mastered", "100", day(3, "Y-m-d"), "Familiar"],
        ["spinner", "A", "0", "Stuck", "25", "", ""],
    ]
    book = client.get(url("grid_download", format="xlsx"), {"cohort": "A"}).getvalue()
    headings, master, _spinner = load_workbook(io.BytesIO(book)).active.values
    assert list(headings) == table[0]
    assert master[7:10] == ("Mastered", 100, datetime.fromisoformat(day(3, "Y-m-d")))
    assert client.get(url("grid_download", format="json")).status_code == 404


@pytest.mark.standalone
def test_the_download_holds_every_page_of_the_screen(client):
    simulated([(0, 0.3)] * 26, learners=41, length=2, course=COURSE)
    pages = [[grid(client, page=n, columns=c) for c in (1, 2)] for n in (1, 2)]
    top, bottom = ([a + b[2:] for a, b in zip(*halves, strict=True)] for halves in pages)
    table, screen = exported(client, page=2), top[1:] + bottom[1:]
    assert [row[0] for row in screen] == [row[0] for row in table[1:]] == [f"learner{n}" for n in range(41)]
    assert table[0][3::3] == [f"{name}: status" for name in top[0][2:]]
    for shown, row in zip(screen, table[1:], strict=True):
        assert shown[2:] == [f"{a}. {b}% of the way." for a, b in zip(row[3::3], row[4::3], strict=True)]


def test_a_learners_percentage_is_the_same_wherever_it_stands(client):
    api.set_rule(course=COURSE, criterion="ncc", threshold=3)
    answer("ann", "fractions", "11", days=30)  # two thirds, which would round to 67
    pages = url("help") + "?show=stopped", url("learner", learner="ann")
    for address in (*pages, url("standing", learner="ann", component="fractions")):
        text = words(read(client, address))
        assert ("66%" in text, "67%" in text) == (True, False), address
    assert grid(client)[1][2] == "Stopped. 66% of the way."
    assert (
        exported(client)[1][4]
        == saved(client, url("help"), show="stopped", download="needs-help.csv")[1][4]
        == "66"
    )


def test_the_grade_stands_in_the_grid_its_download_and_the_learners_page(stories, client):
    api.set_grading(course=COURSE, weights={"adding": 1, "fractions": 2})
    answer("worker", "adding", "1111")
    assert [row[:3:2] for row in grid(client, sort="-grade")[:5]] == [
        ["Learner", "Grade"],
        ["master", "66.7%"],
        ["slipper", "66.7%"],
        ["worker", "33.3%"],
        ["leaver", "0%"],
    ]
    assert [row[3] for row in exported(client, cohort="A")] == ["Grade (%)", "66.7", "0.0"]
    assert "33.3%" in words(read(client, url("learner", learner="worker")))


@pytest.fixture
def grouped(stories):
    api.set_component(course=COURSE, component="numbers", name="Numbers")
    for key in ("adding", "fractions"):
        api.set_component(course=COURSE, component=key, parent="numbers")
    answer("master", "adding", "1111")
    answer("worker", "numbers", "1111")  # a group has no progress of its own


def test_a_group_counts_what_is_mastered_beneath_it(grouped, client):
    numbers = Component.objects.get(key="numbers").pk
    assert [row[:3] for row in rows(read(client, url("grid"), sort=numbers))] == [
        ["Learner", "Mastered", "Numbers"],
        ["spinner", "0", "0/2!"],
        *([name, "0", "0/2"] for name in ("leaver", "newcomer", "worker")),
        ["slipper", "1", "1/2"],
        ["master", "2", "2/2"],
    ]
    assert [row[3] for row in exported(client, cohort="A")] == ["Numbers: topics mastered (of 2)", "2", "0"]
    assert {"learner": "slipper", "group": "numbers", "mastered": 1, "topics": 2} in export("group-progress")
    assert {row["component"] for row in export("progress")} == {"adding", "fractions"}
    assert rows(read(client, url("course_report")))[1] == ["Numbers 2 topics", "25%", "3", "7", "1"]
    assert [row[1] for row in rows(read(client, url("component", component="numbers")))[1:]] == ["17%", "33%"]
    assert "Numbers 1 of 2 topics mastered." in words(read(client, url("learner", learner="slipper")))
    assert client.get(url("standing", learner="worker", component="numbers")).status_code == 404


@pytest.mark.standalone
def test_groups_that_do_not_fit_open_on_demand(grouped, client, monkeypatch):
    monkeypatch.setattr("mastery_app.views.grid.COLUMNS", 2)
    page = read(client, url("grid"), cohort="A")
    assert rows(page)[0][2:] == ["Numbers"]
    opened = rows(read(client, url("grid") + page.select_one("a.mastery-mark")["href"]))
    assert (opened[0][2:], len(opened)) == (["Adding", "Fractions"], 3)
    assert client.get(url("grid"), {"group": "adding"}).status_code == 404


def test_more_topics_than_a_query_can_name_are_counted_alike(grouped, client, monkeypatch):
    for key in ("other", "on the next page"):
        answer("spinner", key, "000000")
    monkeypatch.setattr("mastery_app.views.overview.TOPICS_PER_PAGE", 2)
    addresses = (
        url("course_report"),
        url("component", component="numbers"),
        url("grid") + "?stuck=on&sort=mastered",
    )
    expected = [rows(read(client, address)) for address in addresses]
    monkeypatch.setattr("mastery_app.storage.bulk.IDS_PER_QUERY", 1)
    assert [rows(read(client, address)) for address in addresses] == expected
