"""A report that rests on removed data says so, offers nothing, and can be run again."""

import threading
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from course_metrics.core.simulation import HardQuiz
from course_metrics.models import NightlyScore
from course_metrics.services import exports
from course_metrics.views.reports.pages import PAGES
from mastery_app import api, registry
from mastery_app.advice import adoption, comparisons, offers, proposals
from mastery_app.models import Course, Job, Report
from mastery_app.nightly import reports, runner
from mastery_app.nightly.steps import Output, Step
from mastery_app.presenters import advice_tables
from mastery_app.presenters.instructors import health
from mastery_app.presenters.output import tables
from mastery_app.storage import jobs, locks
from tests.metrics import courses
from tests.nightly.held import planned
from tests.support.commands import simulate_class

BUTTON = "Run the report again"


def outdate(course, **how):
    with transaction.atomic():
        locks.lock_course(course)
        Report.outdate(course, **how)


def url(name, *arguments, course="c"):
    return reverse(name if ":" in name else f"mastery_app:{name}", args=[course, *arguments])


def words(response):
    assert response.status_code == 200
    return " ".join(BeautifulSoup(response.text, "html.parser").get_text(" ").split())


def small_course(key="c"):
    for learner, score in enumerate([1, 1, 0]):
        api.record_answer(learner=learner, course=key, item="q", score=score, components=["x"])
    course = Course.objects.get(key=key)
    courses.night(course)
    return course


@pytest.fixture
def course(db):
    return small_course()


@pytest.fixture
def advised(db):
    """A simulated class with advice to change the rule of "fractions"."""
    simulate_class("c", "fractions=B3", "angles=L5")
    return courses.night(Course.objects.get()).course


@pytest.fixture
def teacher(make_user):
    api.add_instructor(user=(user := make_user()), course="c", may_change_rules=True)
    return user


@pytest.fixture
def client(teacher, client_for):
    return client_for(teacher)


class Meddler(Step):
    """Removes data in the middle of a run."""

    def refresh(self, sections):
        outdate(self.course)
        return Output()


def test_offers_are_withdrawn_until_the_next_run(advised):
    components = list(advised.components.all())
    fractions = advised.components.get(key="fractions")

    def offered():
        sections = reports.sections_of(reports.latest(advised))
        sides, _missing = comparisons.Comparison(components, sections).sides(["advised", "bkt"], [])
        elo = proposals.Target(advised, [fractions]).starting_spec | {"criterion": "elo", "params": {}}
        [refitted] = proposals.changes(proposals.Target(advised, [fractions]), elo, refit=True)
        found = [
            proposals.advised(proposals.Target(advised, components)),
            adoption.adoptable(fractions),
            offers.needing_a_look(components, sections),
            sides,
            refitted.rule.difficulties,
        ]
        return set(map(bool, found))

    assert offered() == {True}
    outdate(advised)
    assert offered() == {False}
    courses.night(advised)
    assert offered() == {True}


def test_pooled_advice_is_withdrawn(db):
    simulate_class("c", "a=B3", "b=B3", "c=B3", learners=8)
    course = courses.night(Course.objects.get()).course
    assert offers.CourseAdvice.latest(course).pooled(course.components.first())
    outdate(course)
    assert offers.CourseAdvice.latest(course).pooled(course.components.first()) is None


def test_pages_say_why_they_offer_nothing(advised, client, admin_client):
    fractions = advised.components.get(key="fractions")
    pages = [
        (client, url("rule_details")),
        (client, url("component_thresholds", "fractions")),
        (client, f"{url('change_rule')}?components={fractions.pk}"),
        (admin_client, reverse("admin:mastery_app_component_change", args=[fractions.pk])),
        (admin_client, f"{reverse('admin:mastery_app_rule_edit')}?components={fractions.pk}"),
    ]
    assert all("source=advice" in who.get(address).text for who, address in pages)
    outdate(advised)
    for who, address in pages:
        page = who.get(address)
        assert "There is no advice while the report is outdated" in words(page), address
        for gone in (
            "source=advice",
            "adopt=",
            "/tables/",
            "next nightly run",
            "not enough",
            "no clear reason",
        ):
            assert gone not in page.text, (address, gone)


def test_the_first_pages_and_the_comparison_say_why_too(course, client):
    outdate(course)
    for address in (reverse("mastery_app:home"), url("course_report"), url("compare")):
        text = words(client.get(address))
        assert "while the report is outdated" in text, address
        assert "enough" not in text, address


def test_only_content_health_can_still_be_exported(advised, client):
    outdate(advised)
    for name in (*advice_tables.TABLES, *exports.TABLES):
        with pytest.raises(reports.OutdatedReportError, match="outdated"):
            tables.build(name, advised)
    assert all(courses.exported(advised, name) for name in health.TABLES)
    response = client.get(f"{reverse('mastery_app:home')}api/v1/courses/c/tables/advice/")
    assert (response.status_code, "outdated" in response.text) == (409, True)


def test_content_health_stays_on_its_pages(advised, client):
    def cards():
        pages = (client.get(url("content")), client.get(url("component", "fractions")))
        return [
            [card.get_text() for card in BeautifulSoup(p.text, "html.parser").select(".mastery-card")]
            for p in pages
        ]

    before = cards()
    outdate(advised)
    assert cards() == before
    assert "/void/" in client.get(url("component", "fractions")).text


def test_every_tab_and_the_home_page_offer_the_button(course, client):
    addresses = [reverse("mastery_app:home"), *(url(tab.url_name) for tab in registry.tabs)]
    outdate(small_course("other"))
    assert not any(BUTTON in words(client.get(address)) for address in addresses)
    outdate(course)
    for address in addresses:
        page = client.get(address)
        assert "is outdated" in words(page), address
        assert BUTTON in BeautifulSoup(page.text, "html.parser").find("form", action=url("rerun_report")).text


def test_course_metrics_are_withdrawn_but_can_be_set_up(client):
    course = courses.simulated("c", fault=HardQuiz())
    courses.night(course)
    assert "Likely between" in words(client.get(url("course_metrics:course_report")))
    assert "finding" in words(client.get(url("course_report")))
    outdate(course)
    assert "finding" not in words(client.get(url("course_report")))
    for page in PAGES:
        response = client.get(url(f"course_metrics:{page.name}"))
        expected = "Save and score again" if page.name == "choices" else "These figures are withdrawn"
        assert expected in words(response)
        assert not any(gone in response.text for gone in ("<table", "Likely between", "Not enough data"))


def test_an_outdated_score_is_not_compared_with_other_courses(course, client, teacher):
    other = small_course("last-term")
    api.add_instructor(user=teacher, course="last-term")
    assert "last-term" in words(client.get(url("course_metrics:compare")))
    outdate(other)
    assert "last-term" not in words(client.get(url("course_metrics:compare")))
    courses.night(other)
    assert "last-term" in words(client.get(url("course_metrics:compare")))


@pytest.mark.parametrize(
    ("hours_after_a_run", "are_runs_listed", "kept"),
    [(None, True, 4), (1, True, 2), (-1, True, 1), (-1, False, 1), (1, False, 1)],
)
def test_the_trend_loses_the_scores_that_saw_disowned_data(course, hours_after_a_run, are_runs_listed, kept):
    other = small_course("other")
    score, noon = course.nightly_scores.get(), timezone.now().replace(hour=12)
    for days in (3, 2, 1):
        then = noon - timedelta(days=days + 1)
        score.pk, score.day = None, then.date()
        score.save()
        if are_runs_listed:
            Report.objects.create(course=course, status="published", started_at=then, finished_at=then)
    days = list(course.nightly_scores.order_by("day").values_list("day", flat=True))
    outdate(course, since=hours_after_a_run and noon - timedelta(days=3, hours=-hours_after_a_run))
    assert list(course.nightly_scores.order_by("day").values_list("day", flat=True)) == days[:kept]
    assert other.nightly_scores.count() == 1


def test_the_next_run_reuses_nothing(course):
    before = set(reports.latest(course).results.all())
    Report.outdate(course)  # without the lock, whose new version would hide a reuse
    report = courses.night(course)
    assert not report.outdated
    assert not before & set(report.results.all())
    assert set(report.results.all()) & set(courses.night(course).results.all())


def test_a_run_that_began_before_the_change_is_outdated_and_keeps_no_score(course):
    NightlyScore.objects.all().delete()
    api.record_answer(learner="new", course="c", item="q", score=1)
    report, parts = planned(course)
    outdate(course)
    for part in parts:
        runner.run_part(report.pk, part)
    assert (reports.latest(course), reports.latest(course).outdated) == (report, True)
    assert not NightlyScore.objects.exists()


@pytest.mark.parametrize("is_planned", [True, False])
def test_a_run_does_not_join_an_outdated_one(course, is_planned):
    api.record_answer(learner="new", course="c", item="q", score=1)
    if is_planned:
        planned(course)
    else:
        Report.objects.create(course=course, running_for=course)
    Report.outdate(course)
    assert not courses.night(course).outdated


@pytest.mark.django_db(transaction=True)
def test_a_run_waits_for_a_change_that_is_under_way(course):
    def run():
        try:
            runner.run(course)
        finally:
            connection.close()

    night = threading.Thread(target=run)
    with transaction.atomic():
        outdate(course)
        night.start()
        night.join(timeout=1)
        runs_meanwhile = course.reports.count()
    night.join()
    assert (runs_meanwhile, course.reports.count(), reports.latest(course).outdated) == (1, 2, False)


def test_a_job_overtaken_by_a_change_does_not_claim_success(course, monkeypatch):
    NightlyScore.objects.all().delete()
    monkeypatch.setattr(registry, "steps", [*registry.steps, f"{__name__}.Meddler"])
    assert "Run the report again" in runner.run_job(Job(course=course))
    assert not NightlyScore.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_the_button_renews_the_report_once_and_leads_back(course, client):
    outdate(course)
    back = f"http://testserver{url('content')}"
    assert client.post(url("rerun_report"), headers={"Referer": back}).url == back
    assert not reports.latest(course).outdated
    elsewhere = {"Referer": "https://elsewhere.example/"}
    assert client.post(url("rerun_report"), headers=elsewhere).url == url("course_report")
    assert Job.objects.get().status == "done"


@pytest.mark.parametrize("status", ["waiting", "running"])
def test_clicks_share_the_job_that_is_under_way(course, client, make_user, client_for, status):
    api.add_instructor(user=(colleague := make_user()), course="c")
    outdate(course)
    first = client.post(url("rerun_report")).url  # the test's transaction never commits, so the job waits
    Job.objects.update(status=status)
    assert client.post(url("rerun_report")).url == first
    assert client_for(colleague).post(url("rerun_report")).url == url("course_report")
    assert first == reverse("mastery_app:job", args=[Job.objects.get().pk])


def test_a_job_from_the_admin_is_shared_too(course, client, admin_client):
    outdate(course)
    admin_client.post(reverse("admin:mastery_app_report_run"), {"course": "c"})
    client.post(url("rerun_report"))
    assert Job.objects.count() == 1


@pytest.mark.parametrize(
    "difference",
    [
        lambda: {"status": "failed", "finished_at": timezone.now()},
        lambda: {"created_at": timezone.now() - 2 * runner.LEASE},
        lambda: {"handler": "another"},
        lambda: {"course": small_course("other")},
    ],
)
def test_a_failed_lost_or_unrelated_job_does_not_block_the_button(course, client, difference):
    outdate(course)
    jobs.submit(runner.run_job, title="Earlier", course=course)
    Job.objects.update(**difference())
    client.post(url("rerun_report"))
    assert Job.objects.count() == 2


def test_the_button_is_for_the_courses_instructors_on_our_own_page(course, teacher, make_user, client_for):
    api.enrol(user=(learner := make_user()), course="c")
    api.add_instructor(user=(stranger := make_user()), course="other")
    outdate(course)
    (without_token := Client(enforce_csrf_checks=True)).force_login(teacher)
    for client in (client_for(learner), client_for(stranger), without_token):
        assert client.post(url("rerun_report")).status_code == 403
    assert without_token.get(url("rerun_report")).status_code == 405
    assert not Job.objects.exists()
    page = BeautifulSoup(without_token.get(url("content")).text, "html.parser")
    token = page.find("form", action=url("rerun_report")).input
    without_token.post(url("rerun_report"), {token["name"]: token["value"]})
    assert Job.objects.count() == 1
