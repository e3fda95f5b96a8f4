"""Each download is the table above it."""

import pytest

from mastery_app import api
from tests.instructors.classes import COURSE, day, night, read, rows, saved, simulated, url


def below(client, address, selector):
    """A table's rows on the screen, and those of the first download that follows it."""
    page = read(client, address)
    link = page.select_one(selector).find_next("p", class_="mastery-downloads").a
    return rows(page, selector)[1:], saved(client, address.partition("?")[0] + link["href"])[1:]


def figures(table, *columns):
    return [
        [row[column].replace(",", "").strip("%–").removeprefix("few ") for column in columns] for row in table
    ]


@pytest.mark.standalone
def test_downloads_about_content_and_rules_have_the_screens_names_and_figures(client):
    simulated([(0, 0.2), (-1, 0.1)], learners=60, flipped=[5], course=COURSE)
    api.set_component(course=COURSE, component="component0", name="Brüche")
    api.set_item(course=COURSE, item="item5", name="Half of ten?")
    night()
    topic, rules = url("component", component="component0"), url("rule_details")
    for address, selector, on_screen, in_file in [
        (url("course_report"), ".mastery-class", (1, 2, 3, 4), (3, 4, 5, 6)),
        (url("content"), "table", range(5), range(5)),
        (url("content"), "#mastery-curves table", range(7), range(7)),
        (topic, "#mastery-curve table", range(4), range(4)),
        (topic, "#mastery-questions table", (1, 2, 3), (2, 3, 4)),
        (rules, "#overlay table", (0, 2, 4), (0, 2, 5)),
        (rules + "?curve=corrected", "#overlay table", (0, 2), (0, 2)),
        (rules, "#components table", (0, 1), (0, 1)),
    ]:
        screen, file = below(client, address, selector)
        assert figures(screen, *on_screen) == figures(file, *in_file) != [], (address, selector)
    screen, file = below(
        client, url("component_thresholds", component="component0"), ".mastery-research table"
    )
    assert [list(map(float, row[1:5])) for row in screen] == [list(map(float, row[1:])) for row in file] != []


def test_downloads_about_learners_have_the_cohort_and_the_date_apart(stories, client):
    today, earlier = day(1, "Y-m-d"), day(3, "Y-m-d")
    assert below(client, url("help"), "table")[1] == [
        ["Fractions", "spinner", "A", "Stuck", "25", "4", "10", "10", today, "Adding"]
    ]
    assert below(client, url("learner", learner="slipper"), "table")[1] == [
        ["slipper", "B", "Fractions", "", "Slipped", "100", earlier, "", "7", earlier],
        ["slipper", "B", "Adding", "", "Not started", "", "", "", "0", ""],
    ]
    assert saved(client, url("help"), show="never-started", download="needs-help.csv")[1:] == [
        ["newcomer", ""]
    ]


@pytest.mark.parametrize("asked", ["", "mastery", "mastery.json", "nothing.csv"])
def test_an_unknown_download_is_not_found(client, asked):
    assert client.get(url("course_report"), {"download": asked}).status_code == 404


def test_a_download_is_refused_with_its_page(stories, make_user, client_for):
    assert client_for(make_user()).get(url("help"), {"download": "needs-help.csv"}).status_code == 403
