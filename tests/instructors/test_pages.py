import csv
import io
import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from openpyxl import load_workbook

from mastery_app import api
from mastery_app.models import Course, Learner, Report
from tests.instructors.classes import (
    COURSE,
    SPINNING,
    answer,
    day,
    every_page,
    grid,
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


def test_the_overview_counts_live_and_draws_both_graphs(stories, client):
    answer("worker", "fractions", "11", first=3)
    page = read(client, url("course_report"))
    assert rows(page)[1:] == [
        ["Adding", "0%", "0", "1", "0"],
        ["Fractions Hard so far", "50%", "3", "5", "1"],
    ]
    assert sorted(words(title) for title in page.select(".mastery-columns h3")) == ["Adding", "Fractions"]
    assert words(page.select_one("tr.mastery-current th")) == "4 rule"
    assert "Report computed just now" in words(page)
    Report.objects.update(started_at=(then := timezone.now() - timedelta(days=3, hours=2)), finished_at=then)
    assert "computed 3 days ago. It is out of date" in words(read(client, url("course_report")))


def test_a_restart_leaves_nobody_started(stories, client):
    api.restart_class(course=COURSE, component="fractions", reason="A new term")
    assert rows(read(client, url("course_report")))[2][1:] == ["0%", "0", "0", "0"]


def test_the_overview_draws_the_real_logs_figures(real_data, client):
    call_command("mastery_import", real_data / assistments.FILE, course=COURSE)
    night()
    page = read(client, url("course_report"))
    assert len(page.select(".mastery-chart canvas")) == 2
    expected = sorted(assistments.figures(real_data).items())
    counts = sorted(
        [words(row.a), *map(words, row.select("td")[1:3])] for row in page.select(".mastery-class tbody tr")
    )
    assert counts == [[skill, str(reached), str(learners)] for skill, (learners, reached, *_) in expected]
    assert {words(row.th) for row in page.select("tr.mastery-current")} == {"90% rule"}
    current = sorted(words(row) for row in page.select("tr.mastery-current"))
    for text, (_skill, (_learners, reached, scored, effort, _score)) in zip(current, expected, strict=True):
        assert all(figure in text for figure in (str(reached), str(scored), f"{effort:.1f}"))
    page = read(client, url("component_thresholds", component="Table"))
    assert all(label in words(page) for label in ("Falls short", "Keep the rule", "still falls short"))
    assert "Keep the rule" not in map(words, page.select(".mastery-badge--success"))


def test_the_home_page_leads_with_the_course_where_someone_is_stuck(stories, client, instructor):
    for key in "12345":
        api.add_instructor(user=instructor, course=key)
    answer("stranger", "secret", SPINNING, course="not mine")
    night("not mine")
    page = read(client, reverse("mastery_app:home"))
    assert [words(link) for link in page.select("h2 a")] == ["Algebra", "1", "2", "3"]
    assert "Help spinner with Fractions" in words(page)


def test_an_archived_course_raises_no_alerts_and_can_still_be_read(stories, client):
    Course.objects.update(archived=True)
    Report.objects.update(started_at=(then := timezone.now() - timedelta(days=90)), finished_at=then)
    home, overview = read(client, reverse("mastery_app:home")), read(client, url("course_report"))
    assert not home.select("h2")
    assert [link["href"] for link in home.select("#mastery-archived a")] == [url("course_report")]
    assert not home.select(".mastery-to-do") + overview.select(".mastery-to-do")
    assert "out of date" not in words(overview)
    assert rows(overview)[2][2] == "2"


def test_someone_who_teaches_nothing_is_sent_to_their_progress(make_user, client_for):
    response = client_for(make_user(is_staff=True)).get(reverse("mastery_app:home"))
    assert response.url == reverse("mastery_app:my_progress")


def test_a_new_site_gets_first_steps_and_hears_of_untagged_answers(make_user, client_for):
    admin = client_for(make_user(is_superuser=True))
    assert "First steps" in words(read(admin, reverse("mastery_app:home")))
    api.record_answer(course=COURSE, learner="early", item="q1", score=1)
    night()
    text = words(read(admin, reverse("mastery_app:home")))
    assert "Give 1 question a topic" in text
    assert "Nobody is stuck" not in text


def test_a_class_is_said_to_be_fine_only_once_it_has_answered(client):
    def says(sentence):
        pages = reverse("mastery_app:home"), url("course_report"), url("help")
        return [sentence in words(read(client, page)) for page in pages]

    api.tag_items(course=COURSE, items=range(20), components=["adding"])
    api.enrol(course=COURSE, learner="early")
    assert (says("There are no answers yet."), says("Nobody is stuck.")) == ([True] * 3, [False] * 3)
    answer("early", "adding", "1")
    assert (says("There are no answers yet."), says("Nobody is stuck.")) == ([False] * 3, [True] * 3)


def test_a_question_that_names_only_a_group_still_needs_a_topic(client):
    api.set_component(course=COURSE, component="adding", parent="numbers")
    answer("early", "numbers", "1")
    assert "Give 1 question a topic" in words(read(client, url("course_report")))


def test_the_host_decides_who_is_shown_and_how(stories, client, settings):
    settings.MASTERY = {"HOST": f"{__name__}.SchoolHost"}
    assert [row[0] for row in grid(client, cohort="S", search="eleve")[1:]] == [
        "Élève slipper",
        "Élève spinner",
    ]
    page = read(client, url("course_report"))
    assert rows(page)[2][1:] == ["20%", "1", "4", "1"]
    assert "Élève spinner with Fractions" in words(page)
    assert client.get(url("learner", learner="master")).status_code == 404


def test_a_learner_of_another_course_is_not_found(stories, client):
    api.enrol(course="other", learner="stranger")
    arguments = {"course": COURSE, "learner": Learner.objects.get(outside_id="stranger").pk}
    assert client.get(reverse("mastery_app:learner", kwargs=arguments)).status_code == 404


def test_the_component_page_counts_each_status(stories, client):
    stats = read(client, url("component", component="fractions")).select(".mastery-stats > div")
    once = dict.fromkeys(("Stuck", "Stopped", "Practising", "Not started", "Of those, slipped"), "1")
    on_overview = rows(read(client, url("course_report")))[2][2]
    assert {words(stat.dt): words(stat.dd) for stat in stats} == once | {"Mastered": on_overview}


def test_make_up_work_delivered_late_counts_at_its_own_time(stories, client):
    # Counted on arrival, these would follow wrong answers today, and bring mastery today without a slip.
    answer("newcomer", "fractions", "000", first=4, days=0)
    answer("newcomer", "fractions", "1111", days=9)
    assert grid(client, search="newcomer")[1][3] == f"Slipped. 4 of the last 7 right. Reached on {day(9)}."


def test_a_future_timestamp_never_shows_as_a_negative_age(stories, client):
    answer("spinner", "fractions", "0", first=10, days=-400)
    night()
    Report.objects.update(finished_at=timezone.now() + timedelta(days=2))
    texts = [words(read(client, address)) for address in every_page()]
    assert "computed just now" in texts[0]
    assert any("Last tried just now" in text for text in texts)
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
        url("help", name) + "?download=needs-help.xlsx",
        url("course_report", name) + "?download=mastery.xlsx",
        *(
            url("table", name, table=table, format="xlsx")
            for table in ("progress", "items", "content-health")
        ),
    ):
        cells = [c for row in load_workbook(io.BytesIO(client.get(address).getvalue())).active for c in row]
        assert {cell.data_type for cell in cells if cell.value == name} == {"s"}
        text = client.get(address.replace(".xlsx", ".csv")).getvalue().decode("utf-8-sig")
        assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(text)) for cell in row)


def test_every_page_works_before_any_answer_and_before_any_report(client):
    for name in ("help", "grid", "content", "actions"):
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
        for number in set(range(components)) - {1}:
            api.set_prerequisites(course=course, component=f"component{number}", requires=["component1"])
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
