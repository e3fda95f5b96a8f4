import csv
import io
import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import formats, timezone
from openpyxl import load_workbook

from mastery_app import api
from mastery_app.models import Component, Learner, Report
from tests.instructors.classes import (
    COURSE,
    SPINNING,
    answer,
    every_page,
    night,
    read,
    rows,
    simulated,
    url,
    words,
)
from tests.support import assistments


class SchoolHost(api.Host):
    def enrolled(self, course):
        return super().enrolled(course).exclude(outside_id="master")

    def cohorts(self, course):
        return {"S": self.enrolled(course).filter(outside_id__startswith="s")}

    def display_names(self, learners):
        return {pk: f"Élève {name}" for pk, name in super().display_names(learners).items()}


def day(days_ago):
    moment = timezone.template_localtime(timezone.now() - timedelta(days=days_ago))
    return formats.date_format(moment, "SHORT_DATE_FORMAT")


def names(client, **query):
    return [words(name) for name in read(client, url("grid"), **query).select("tbody th")]


def exports(client, **query):
    text, book = (client.get(url("grid_download", format=kind), query).getvalue() for kind in ("csv", "xlsx"))
    sheet = load_workbook(io.BytesIO(book)).active
    assert all(cell.data_type != "f" for row in sheet.rows for cell in row)
    return list(csv.reader(io.StringIO(text.decode("utf-8-sig")))), [list(map(str, r)) for r in sheet.values]


def test_the_overview_counts_live_and_draws_both_graphs(stories, client):
    answer("worker", "fractions", "11", first=3)
    page = read(client, url("course_report"))
    assert rows(page)[1:] == [["Adding", "0%", "0", "1", "0"], ["Fractions", "50%", "3", "5", "1"]]
    assert sorted(words(title) for title in page.select(".mastery-columns h3")) == ["Adding", "Fractions"]
    assert "Report computed just now" in words(page)
    Report.objects.update(started_at=(then := timezone.now() - timedelta(days=3, hours=2)), finished_at=then)
    assert "computed 3 days ago. It is out of date" in words(read(client, url("course_report")))


def test_a_restart_leaves_nobody_started(stories, client):
    api.restart_class(course=COURSE, component="fractions", reason="A new term")
    assert rows(read(client, url("course_report")))[2] == ["Fractions", "0%", "0", "0", "0"]


def test_the_overview_draws_the_real_logs_figures(real_data, client):
    call_command("mastery_import", real_data / assistments.FILE, course=COURSE)
    night()
    page = read(client, url("course_report"))
    assert len(page.select(".mastery-chart svg")) == 2
    expected = sorted(assistments.figures(real_data).items())
    counts = sorted(row[0:1] + row[2:4] for row in rows(page)[1:])
    assert counts == [[skill, str(reached), str(learners)] for skill, (learners, reached, *_) in expected]
    current = sorted(words(row) for row in page.select("tr.mastery-current"))
    for text, (_skill, (_learners, reached, scored, effort, _score)) in zip(current, expected, strict=True):
        assert all(figure in text for figure in (str(reached), str(scored), f"{effort:.1f}"))


def test_the_home_page_leads_with_the_course_where_someone_is_stuck(stories, client, instructor):
    for key in "12345":
        api.add_instructor(user=instructor, course=key)
    answer("stranger", "secret", SPINNING, course="not mine")
    night("not mine")
    page = read(client, reverse("mastery_app:home"))
    assert [words(link) for link in page.select("h2 a")] == ["Algebra", "1", "2", "3"]
    assert "Fractions 58% correct in 26 answers by 5 learners." in words(page)


def test_someone_who_teaches_nothing_is_sent_to_their_progress(make_user, client_for):
    response = client_for(make_user(is_staff=True)).get(reverse("mastery_app:home"))
    assert response.url == reverse("mastery_app:my_progress")


def test_a_new_site_gets_first_steps_and_hears_of_untagged_answers(make_user, client_for):
    admin = client_for(make_user(is_superuser=True))
    assert "First steps" in words(read(admin, reverse("mastery_app:home")))
    api.record_answer(course=COURSE, learner="early", item="q1", score=1)
    night()
    text = words(read(admin, reverse("mastery_app:home")))
    assert "1 answer counts for nothing yet" in text
    assert "Nobody is stuck" not in text


def test_the_grid_has_a_word_for_each_story(stories, client):
    assert rows(read(client, url("grid"))) == [
        ["Learner", "Mastered", "Adding", "Fractions"],
        ["leaver", "0", "Not started", "Stopped 25%"],
        ["master", "1", "Not started", f"Mastered {day(3)} · Familiar"],
        ["newcomer", "0", "Not started", "Not started"],
        ["slipper", "1", "Not started", f"Slipped mastered {day(3)}"],
        ["spinner", "0", "Practising 25%", "Stuck 25%"],
        ["worker", "0", "Not started", "Practising 50% · Familiar"],
    ]


def test_search_sort_and_filters_hold_on_screen_and_in_both_exports(stories, client):
    fractions = Component.objects.get(key="fractions").pk
    for query, expected in [
        ({}, "leaver master newcomer slipper spinner worker"),  # three of them are in no cohort
        ({"search": " ER  sp"}, "spinner"),
        ({"cohort": "A", "sort": "-name"}, "spinner master"),
        ({"sort": "-mastered"}, "master slipper leaver newcomer spinner worker"),
        ({"sort": f"-{fractions}"}, "master slipper worker leaver spinner newcomer"),
        ({"stuck": "on", "sort": "?", "page": "9" * 30, "columns": "x"}, "spinner"),
    ]:
        screen = rows(read(client, url("grid"), **query))
        assert [row[0] for row in screen[1:]] == expected.split()
        assert exports(client, **query) == (screen, screen)
    assert names(client, cohort="no such cohort") == []


def test_the_export_holds_every_page_of_the_screen(client):
    simulated([(0, 0.3)] * 9, learners=30, length=8, course=COURSE)
    pages = [[rows(read(client, url("grid"), page=n, columns=c)) for c in (1, 2)] for n in (1, 2)]
    top, bottom = ([a + b[2:] for a, b in zip(*halves, strict=True)] for halves in pages)
    assert [row[0] for row in top[1:] + bottom[1:]] == [f"learner{n}" for n in range(30)]
    assert exports(client, page=2)[0] == top + bottom[1:]


def test_the_host_decides_who_is_shown_and_how(stories, client, settings):
    settings.MASTERY = {"HOST": f"{__name__}.SchoolHost"}
    assert names(client, cohort="S", search="eleve") == ["Élève slipper", "Élève spinner"]
    page = read(client, url("course_report"))
    assert rows(page)[2] == ["Fractions", "20%", "1", "4", "1"]
    assert "Élève spinner on Fractions" in words(page)
    assert client.get(url("learner", learner="master")).status_code == 404


def test_a_learner_of_another_course_is_not_found(stories, client):
    api.enrol(course="other", learner="stranger")
    arguments = {"course": COURSE, "learner": Learner.objects.get(outside_id="stranger").pk}
    assert client.get(reverse("mastery_app:learner", kwargs=arguments)).status_code == 404


def test_the_component_page_counts_each_status(stories, client):
    stats = read(client, url("component", component="fractions")).select(".mastery-stats > div")
    assert {words(stat.dt): words(stat.dd) for stat in stats} == dict.fromkeys(
        ("Stuck", "Stopped", "Practising", "Slipped", "Mastered", "Not started"), "1"
    )


def test_make_up_work_delivered_late_counts_at_its_own_time(stories, client):
    # Counted on arrival, these would follow a wrong answer today, and bring mastery today without a slip.
    answer("newcomer", "fractions", "0", first=4, days=0)
    answer("newcomer", "fractions", "1111", days=9)
    assert rows(read(client, url("grid"), search="newcomer"))[1][3] == f"Slipped mastered {day(9)}"


def test_a_future_timestamp_never_shows_as_a_negative_age(stories, client):
    answer("spinner", "fractions", "0", first=10, days=-400)
    night()
    Report.objects.update(finished_at=timezone.now() + timedelta(days=2))
    texts = [words(read(client, address)) for address in every_page()]
    assert "computed just now" in texts[0]
    assert "Last tried just now" in texts[0]
    assert not any(re.search(r"([-−]\d+|\b0) \w+ ago", text) for text in texts)


@pytest.mark.parametrize("name", ["=1+1", "<b>x</b>", "\"'><i a=", "../ü+%2F"])
def test_names_stay_text_in_every_page_chart_and_spreadsheet(make_user, client_for, name):
    api.add_instructor(user=(user := make_user()), course=name)
    api.set_rule(course=name, criterion="ncc", threshold=4, levels={name: 1})
    api.set_prerequisites(course=name, component=name, requires=[f"{name}!"])
    answer(name, name, SPINNING, course=name)
    api.enrol(course=name, learner=name, cohort=name)
    api.restart_class(course=name, component=f"{name}!", cohort=name, reason=name)
    night(name)
    client = client_for(user)
    thresholds = [url("thresholds", name), url("component_thresholds", name, component=name)]
    for address in every_page(name, name, f"{name}0", name) + thresholds:
        page = read(client, address)
        assert name in words(page)
        assert not page.select("i")
        assert "x" not in [words(bold) for bold in page.select("b")]
    for address in (
        url("grid_download", name, format="xlsx"),
        *(
            url("table", name, table=table, format="xlsx")
            for table in ("progress", "items", "content-health")
        ),
    ):
        cells = [c for row in load_workbook(io.BytesIO(client.get(address).getvalue())).active for c in row]
        assert {cell.data_type for cell in cells if cell.value == name} == {"s"}
        text = client.get(address.replace(".xlsx", ".csv")).getvalue().decode()
        assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(text)) for cell in row)


def test_every_page_works_before_any_answer_and_before_any_report(client):
    for name in ("course_report", "help", "grid", "content", "actions"):
        assert read(client, url(name)).select(".mastery-empty")
    api.set_item(course=COURSE, item="fractions0", components=["fractions"])
    api.enrol(course=COURSE, learner="spinner")
    for _ in range(2):
        for address in every_page():
            assert not re.search(r"\bNone\b(?! looks)|\bnan\b", words(read(client, address)))
        night()


def test_each_page_makes_as_many_queries_for_a_large_class_as_for_a_small_one(make_user, client_for):
    def queries(course, learners, components):
        simulated([(-2, 0.1)] * components, learners=learners, flipped=[3], course=course)
        api.set_prerequisites(course=course, component="component0", requires=["component1"])
        api.add_instructor(user=(user := make_user()), course=course)
        for number in range(learners // 10):
            api.enrol(course=course, learner=f"learner{number}", cohort=str(number))
            api.restart_component(
                course=course, learner=f"learner{number + 1}", component="component1", reason="!"
            )
        answer("learner0", "component0", "0" * 10, course=course, days=0)
        answer("leaver", "component0", "0", course=course, days=30)
        answer("master", "component0", "1" * 7, course=course)
        night(course)
        client, counts = client_for(user), []
        for address in every_page("learner0", "component0", "item0", course):
            client.get(address)
            with CaptureQueriesContext(connection) as captured:
                read(client, address)
            counts.append(len(captured))
        return counts

    assert queries("small", 60, 2) == queries("large", 120, 10)
