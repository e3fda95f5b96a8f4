"""Walk every URL as everyone. A new URL fails here until someone has decided who may open it."""

import pytest
from django.apps import apps
from django.contrib import admin
from django.core import serializers
from django.test import Client
from django.urls import reverse

from tests.privacy.keys import COMPONENT, COURSE, ITEM, NAME
from tests.support.urls import routes

APPS = ("mastery_app", "course_metrics")

TEACHER = {"teacher"}
LEARNERS = {"learner", "classmate"}
SIGNED_IN = {*TEACHER, *LEARNERS, "other_teacher", "staff"}

WHO_MAY = {
    "mastery_app": [
        (SIGNED_IN, "home my_progress chart_library"),
        ({*LEARNERS, *TEACHER}, "my_course my_component my_bars my_next_up"),
        (TEACHER, "course_report help grid grid_download learner standing learner_action content component"),
        (TEACHER, "restart_class void_item actions undo_action table job rerun_report"),
        (TEACHER, "thresholds component_thresholds compare change_rule remove_component"),
        (TEACHER, "grades grading term"),
        (TEACHER, "rule_details auto_update weekly_mail"),
        (TEACHER, "topics topic questions uploads upload"),
    ],
    "course_metrics": [
        ({*LEARNERS, *TEACHER}, "events"),
        (TEACHER, "course_report drop_off units slides paths whole_course compare metric choices"),
        (TEACHER, "differences quiet outline outline_unit outline_slide holidays"),
    ],
}
ALLOWED = {
    f"{app}:{name}": who for app, groups in WHO_MAY.items() for who, names in groups for name in names.split()
}


@pytest.fixture
def clients(school, client_for, make_user):
    people = {name: getattr(school, name) for name in SIGNED_IN - {"staff"}} | {
        "staff": make_user(is_staff=True)
    }
    return {name: client_for(user) for name, user in people.items()} | {"anonymous": Client()}


def address(school, name, arguments, **given):
    known = {
        "course": COURSE,
        "component": COMPONENT,
        "item": ITEM,
        "learner": school.learner_id,
        "job": school.job,
        "number": school.upload,
        "action": school.grant if "undo" in name else school.rule_change,
        "kind": "grant",
        "table": "progress",
        "format": "csv",
        "ending": "csv",
    }
    return reverse(name, kwargs={argument: (known | given)[argument] for argument in arguments})


def is_refused(response):
    return response.status_code in (401, 403, 404) or "login/" in response.get("Location", "")


def body(response):
    return response.getvalue().decode()


def everything():
    return [
        serializers.serialize("python", model.objects.order_by("pk"))
        for app in APPS
        for model in apps.get_app_config(app).get_models()
    ]


def test_every_url_is_known():
    """The REST API has the same walk, method by method, in tests/rest/test_access.py."""
    assert {name for name, *_ in routes() if name.startswith(APPS) and ":v1:" not in name} == set(ALLOWED)


def test_each_url_opens_to_those_who_may_and_to_nobody_else(school, clients):
    before, wrong = everything(), []
    for name, arguments, _view in routes():
        for who, client in clients.items() if name in ALLOWED else ():
            url = address(school, name, arguments)
            response = client.get(url)
            text = body(response)
            if who in ALLOWED[name]:
                is_right = response.status_code in (200, 302, 405) and not is_refused(response)
                if response["Content-Type"].startswith("text/html"):
                    is_right &= "<i>" not in text
            else:
                writes = (
                    client.generic(verb, url, "{}", "application/json") for verb in ("POST", "PUT", "DELETE")
                )
                is_right = all(is_refused(r) or r.status_code == 405 for r in (response, *writes))
            if not is_right or (who not in ("teacher", "learner") and NAME[1:7] in text):
                wrong.append((name, who, response.status_code))
    assert wrong == []
    assert everything() == before


def test_another_courses_rows_are_not_reached_through_ones_own(school, clients):
    for name, arguments, _view in routes():
        if name in ALLOWED and {"learner", "action", "number"} & set(arguments) and "course" in arguments:
            url = address(school, name, arguments, course=COURSE.swapcase())
            assert clients["other_teacher"].get(url).status_code in (404, 405), name
            assert clients["other_teacher"].post(url, {"reason": "none"}).status_code in (404, 405), name


def test_the_admin_needs_permissions_and_shows_text_as_text(school, clients, admin_client):
    models = {f"admin:{m._meta.app_label}_{m._meta.model_name}_": m for m in admin.site._registry}
    visited = 0
    for name, arguments, _view in routes():
        if name.startswith(tuple(f"admin:{app}" for app in APPS)):
            model = next(model for prefix, model in models.items() if name.startswith(prefix))
            url = address(school, name, arguments, object_id=getattr(model.objects.first(), "pk", 0))
            for who, client in clients.items():
                for response in (client.get(url), client.post(url)):
                    is_missing = response.get("Location") == reverse("admin:index")
                    assert is_refused(response) or is_missing or response.status_code == 405, (name, who)
            page = admin_client.get(url)
            assert page.status_code < 500
            assert "<i>" not in body(page), name
            visited += 1
    assert visited > 50
