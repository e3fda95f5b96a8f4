"""Every learner's and instructor's page of both apps, alone and inside a Bootstrap site.

The pages come from the URL patterns, so a new one is checked without being listed here.
"""

from importlib.metadata import distribution

import pytest
from django.urls import reverse
from django.utils.module_loading import import_string

from course_metrics.models import Unit
from mastery_app import api
from mastery_app.models import Action, Import, Job, Learner
from mastery_app.views.base import Page
from tests.instructors.classes import SPINNING, answer, night, simulated
from tests.metrics import courses
from tests.support.accessibility import DESK, PHONE, problems_of
from tests.support.urls import routes

COURSE = "everything"
LONG_NAME = "Adding and subtracting fractions with unlike denominators"
BOOTSTRAP = distribution("django-bootstrap-static").locate_file("bootstrap/static")


def is_page(view_path):
    is_ours = view_path.startswith(("mastery_app.views.", "course_metrics.views."))
    return is_ours and issubclass(import_string(view_path), Page)


@pytest.fixture
def addresses(make_user, sign_in, client_for):
    """For one user who both teaches and takes a course that has something to show on every page."""
    user = make_user("instructor", is_superuser=True)
    simulated([(-2, 0.1), (0, 0.3), *[(1, 0)] * 7], learners=60, length=8, flipped=[43], course=COURSE)
    courses.simulated(COURSE, learners=40)
    api.set_component(course=COURSE, component="component0", name=LONG_NAME)
    api.set_prerequisites(course=COURSE, component="component0", requires=["component1"])
    api.enrol(course=COURSE, learner="learner0", user=user, cohort="Mondays")
    answer("learner0", "component0", SPINNING, course=COURSE, days=0)
    answer("leaver", "component0", "01", course=COURSE, days=30)
    api.set_rule(course=COURSE, component="component0", criterion="ncc", threshold=4, levels={"Familiar": 2})
    api.void_item(course=COURSE, item="item1", reason="Unclear", actor=user)
    api.set_component(course=COURSE, component="group", name="Fractions and decimals")
    api.set_component(course=COURSE, component="component2", parent="group")
    api.set_grading(course=COURSE, weights={"component0": 1, "component2": 2})
    report = night(COURSE)
    known = {
        "course": COURSE,
        "component": "component0",
        "learner": Learner.objects.get(user=user).pk,
        "item": "item0",
        "kind": "grant",
        "unit": Unit.objects.order_by("position")[2].key,
        "action": Action.objects.filter(kind="rule").latest("pk").pk,
        "job": Job.objects.create(title="Nightly run", course=report.course, actor=user).pk,
    }
    known["number"] = report.course.imports.create(file_name="marks.csv", status=Import.Status.DONE).pk
    Job.objects.update(status="done", finished_at=report.finished_at)
    sign_in(user)
    client, found = client_for(user), []
    for name, arguments, view_path in routes():
        if is_page(view_path) and "format" not in arguments:  # no download
            address = reverse(name, kwargs={argument: known[argument] for argument in arguments})
            response = client.get(address)
            assert response.status_code in {200, 302, 405}, address
            if b"<html" in response.content:
                found.append(address)
    return found


@pytest.mark.standalone
def test_every_page_is_accessible(addresses, page, live_server, settings):
    settings.STATICFILES_DIRS = [BOOTSTRAP]  # a route of Playwright's would turn the browser's cache off
    hosts = {
        "alone": ({}, PHONE),
        "in Bootstrap": ({"BASE_TEMPLATE": "bootstrap_host.html", "BASE_BLOCK": "main"}, DESK),
    }
    problems = []
    for host, (options, axe_at) in hosts.items():
        settings.MASTERY = options
        for address in addresses:
            page.goto(live_server.url + address)
            problems += [f"{address} {host}: {problem}" for problem in problems_of(page, axe_at)]
    assert page.evaluate("getComputedStyle(document.body).getPropertyValue('--bs-blue')")  # it did load
    assert len(addresses) > 20
    assert not problems, "\n".join(problems)
