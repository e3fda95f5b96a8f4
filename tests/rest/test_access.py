"""Who may call what, whatever the host's own DRF settings are."""

import pytest
from django.core.management import CommandError
from django.test import Client
from django.urls import reverse
from django.utils.module_loading import import_string

from course_metrics.rest import urls as metrics_urls
from mastery_app import api
from mastery_app.presenters import grades
from mastery_app.rest import urls
from tests.support.commands import printed

KEYS = {"course": "alg", "component": "sums", "item": "q1", "table": "progress", "ending": "csv"}
EVERYONE = {"learner", "stranger", "staff", "teacher", "editor", "other teacher", "server"}
TEACHERS = {"teacher", "editor"}
READ_AND_EDIT = {"get": TEACHERS, "put": {"editor"}}
ALLOWED = {
    **{name: {"get": EVERYONE} for name in ("schema", "courses")},
    **{name: {"post": {"server"}} for name in ("answers", "answer_batch", "retractions", "retraction_batch")},
    **{name: {"get": TEACHERS | {"learner", "server"}} for name in ("progress", "next_up")},
    **{name: {"get": TEACHERS | {"server"}} for name in ("tables", "table", "table_file")},
    **{name: {"get": TEACHERS} for name in ("components", "items")},
    **dict.fromkeys(("course", "component", "item", "outline"), READ_AND_EDIT),
    **dict.fromkeys(("course_rule", "component_rule"), READ_AND_EDIT | {"delete": {"editor"}}),
    **{name: {"post": TEACHERS} for name in ("course_rule_preview", "component_rule_preview")},
    **{name: {"get": {"editor"}, "put": {"editor"}} for name in ("grading", "archive")},
    "grades": {"get": {"editor", "server"}},
    **{name: {"post": {"editor"}} for name in ("send_grades", "copy_course", "course_key")},
    "weekly_mail": {"get": {"editor"}, "put": {"editor"}},
    **{f"{n}{p}": {"post": {"editor"}} for n in ("tag", "merge", "remove", "undo") for p in ("", "_preview")},
    "order": {"put": {"editor"}},
    "target": {"put": {"editor"}},
    "target_preview": {"post": TEACHERS},
    "site_rule": {"get": set(), "put": set(), "delete": set()},
    "site_rule_preview": {"post": set()},
}


def read(response):
    response.getvalue()  # which closes a download
    return response.status_code


def test_every_route_as_every_kind_of_user(caller, ann, server):
    callers = {name: caller(name) for name in ("stranger", "teacher", "editor", "other teacher")}
    callers |= {"learner": ann, "server": server, "staff": caller("staff", is_staff=True)}
    api.add_instructor(user=callers["teacher"].user, course="alg")
    api.add_instructor(user=callers["editor"].user, course="alg", may_change_rules=True)
    api.add_instructor(user=callers["other teacher"].user, course="geo", may_change_rules=True)
    for app, module in (("mastery_app", urls), ("course_metrics", metrics_urls)):
        for route in module.urlpatterns:
            view, name = import_string(route.lookup_str), f"{app}:v1:{route.name}"
            keys = {key: KEYS[key] for key in route.pattern.converters}
            assert {m for m in view.http_method_names if hasattr(view, m)} == set(ALLOWED[route.name])
            for method, expected in ALLOWED[route.name].items():
                statuses = {who: read(call(method, name, {}, **keys)) for who, call in callers.items()}
                assert {who for who, status in statuses.items() if status != 403} == expected, (method, name)
                assert set(statuses.values()) <= {200, 400, 403}
                assert caller()(method, name, {}, **keys).status_code == 401


def test_the_tables_of_grades_are_not_for_those_who_only_read(caller, ann, server, client_for):
    api.set_grading(course="alg", weights={"sums": 1})
    api.add_instructor(user=(teacher := caller("teacher")).user, course="alg")
    api.add_instructor(user=(editor := caller("editor")).user, course="alg", may_change_rules=True)
    for table in grades.TABLES:
        for call, status in ((teacher, 403), (editor, 200), (server, 200)):
            assert (table in call.ok("get", "tables", course="alg")["results"]) == (status == 200)
            assert read(call("get", "table", course="alg", table=table)) == status
            assert read(call("get", "table_file", course="alg", table=table, ending="csv")) == status
        link = reverse("mastery_app:table", args=["alg", table, "csv"])
        assert [read(client_for(each.user).get(link)) for each in (teacher, editor)] == [403, 200]


def test_a_learner_reads_nobody_else_and_learns_of_no_other_course(caller, ann):
    api.enrol(user=(bob := caller("bob")).user, course="alg")
    for name in ("progress", "next_up"):
        for query in ({"username": "ann"}, {"username": "nobody"}, {"user": ann.user.pk}, {"learner": "x"}):
            assert bob("get", name, query=query, course="alg").status_code == 403
    assert bob("get", "progress", course="nowhere").status_code == 403
    assert bob.ok("get", "courses")["results"] == []


def test_a_session_needs_its_csrf_token(server, ann):
    (browser := Client(enforce_csrf_checks=True)).force_login(server.user)
    url = reverse("mastery_app:v1:retractions", kwargs={"course": "alg"})
    assert browser.post(url, {"key": "q1"}, "application/json").status_code == 403
    browser.cookies["csrftoken"] = token = "a" * 32
    response = browser.post(url, {"key": "q1"}, "application/json", headers={"X-CSRFToken": token})
    assert (response.json(), "no-store" in response["Cache-Control"]) == ({"outcome": "retracted"}, True)


def test_tokens_are_issued_rotated_and_revoked(make_user):
    def command(*arguments):
        return printed("mastery_token", *arguments).strip()

    def statuses():
        url = reverse("mastery_app:v1:courses")
        return [Client().get(url, headers={"Authorization": f"Bearer {t}"}).status_code for t in tokens]

    user = make_user("grader")
    tokens = [command("grader"), command("grader"), "mastery_é"]
    assert statuses() == [200, 200, 401]
    command("grader", "--revoke-older")
    assert statuses() == [401, 200, 401]
    command("grader", "--revoke")
    assert statuses() == [401, 401, 401]
    tokens, user.is_active = [command("grader")], False
    user.save()
    assert statuses() == [401]
    with pytest.raises(CommandError, match="no user"):
        command("nobody")


def test_the_host_can_add_its_own_authentication(make_user, settings):
    make_user("ann", password="pw")
    url, headers = reverse("mastery_app:v1:courses"), {"Authorization": "Basic YW5uOnB3"}
    assert Client().get(url, headers=headers).status_code == 401
    settings.MASTERY = {"REST_AUTHENTICATION": ["rest_framework.authentication.BasicAuthentication"]}
    assert Client().get(url, headers=headers).status_code == 200


def test_a_hosts_middleware_and_error_handler_change_nothing(caller, settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "django.contrib.auth.middleware.LoginRequiredMiddleware"]
    settings.REST_FRAMEWORK = {"EXCEPTION_HANDLER": "nowhere.handler", "UNAUTHENTICATED_USER": None}
    response = caller()("get", "courses")
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    signed_in = caller("ann")
    signed_in.ok("get", "courses")
    assert signed_in("options", "courses").status_code == 405
