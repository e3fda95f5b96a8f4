"""The pages and endpoints for grades and terms."""

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from mastery_app import api
from mastery_app.models import Component, Course, Learner
from mastery_app.presenters import grades
from mastery_app.rest import urls as rest_urls
from mastery_app.views import grades as grade_views
from mastery_app.views import terms as term_views
from tests.grades.conftest import answer
from tests.rest.conftest import caller as caller


class OwnKeysHost(api.Host):
    def may_use_key(self, user, course, key):
        return key.startswith(f"{course.key}-")


def url(name, course="alg"):
    return reverse(f"mastery_app:{name}", args=[course])


def words(html):
    return " ".join(BeautifulSoup(getattr(html, "text", html), "html.parser").get_text(" ").split())


def fields(response):
    """What a browser would send with the page's first form that changes something."""
    form = BeautifulSoup(response.text, "html.parser").find("form", method="post")
    return {each["name"]: each.get("value", "") for each in form.find_all("input")}


def field(key):
    return f"weight-{Component.objects.get(key=key).pk}"


@pytest.fixture
def editor(ann, make_user, client_for):
    api.add_instructor(user=(user := make_user("editor")), course="alg", may_change_rules=True)
    answer("b", user=ann)
    return client_for(user)


def test_every_new_url_is_for_those_who_may_change_the_course(ann, editor, make_user, client_for):
    api.add_instructor(user=(reader := make_user()), course="alg")
    api.add_instructor(user=(other := make_user()), course="geo", may_change_rules=True)
    pages = [url(route.name) for route in grade_views.urlpatterns + term_views.urlpatterns]
    pages.append(url("grades") + "?download=canvas-gradebook.csv")
    ours = ("mastery_app.rest.grades.", "mastery_app.rest.terms.")
    endpoints = [
        url(f"v1:{route.name}") for route in rest_urls.urlpatterns if route.lookup_str.startswith(ours)
    ]
    assert len(endpoints) == 6
    for client in map(client_for, (ann, reader, other)):
        for address in pages:
            sent = {"do": "archive", "all": "stop", "confirmed": ""}
            assert client.get(address).status_code == client.post(address, sent).status_code == 403
        for address in endpoints:
            statuses = {client.generic(verb, address).status_code for verb in ("GET", "POST", "PUT")}
            assert statuses == {403, 405}
    assert "Next term" not in words(client_for(reader).get(url("course_report")))
    assert "Next term" in words(editor.get(url("grades")))


def test_a_change_of_weights_shows_who_falls_before_it_is_saved(editor):
    api.set_component(course="alg", component="c", name="<i>Cubes", parent="Powers")
    sent = fields(page := editor.get(url("grading")))
    assert "Powers <i>Cubes" in words(page)
    assert [sent[field(key)] for key in "abc"] == ["1", "3", ""]
    assert "greater than or equal to 0" in words(editor.post(url("grading"), sent | {field("c"): "-1"}))
    question = editor.post(url("grading"), sent | {field("a"): "", field("c"): "4.5"})
    assert "Grades that fall 1 Grades that rise 0" in words(question)
    assert "ann 75% 40%" in words(question)
    assert api.get_grading(course="alg") == {"a": 1, "b": 3}
    assert "ann 40%" in words(editor.post(url("grading"), fields(question) | {"confirmed": ""}, follow=True))
    assert [fields(editor.get(url("grading")))[field(key)] for key in "abc"] == ["", "3", "4.5"]


def test_stopping_undoing_that_and_counting_everything(editor):
    question = editor.post(url("grading"), {"all": "stop"})
    stopped = editor.post(url("grading"), fields(question) | {"confirmed": ""}, follow=True)
    assert "no grade yet" in words(stopped)
    undo = reverse("mastery_app:undo_action", args=["alg", api.get_history(course="alg")[0].id])
    assert "b Does not count Before: 3" in words(editor.get(undo))
    editor.post(undo)
    assert api.get_grading(course="alg") == {"a": 1, "b": 3}
    api.set_grading(course="alg", weights={})
    assert "ann 50%" in words(editor.post(url("grading"), {"all": "count"}, follow=True))
    file = editor.get(url("grades"), {"download": "moodle-gradebook.csv"}).getvalue()
    assert file == b"Name,Username,Email address,ID number,Mastery\r\nann,ann,ann,ann,50.0\r\n"


def test_a_long_course_is_saved_a_page_at_a_time_in_as_many_queries(editor):
    def queries():
        with CaptureQueriesContext(connection) as seen:
            for name in ("grades", "grading", "term"):
                editor.get(url(name))
        return len(seen)

    queries()
    few = queries()
    api.set_grading(course="alg", weights=(weights := {"a": 1, "b": 3} | {f"t{n}": 1 for n in range(60)}))
    Learner.objects.bulk_create(Learner(course=Course.objects.get(), outside_id=n) for n in range(60))
    assert queries() == few
    second = url("grading") + "?page=2"
    sent = fields(editor.get(second)) | {field("t59"): "7", "confirmed": ""}
    assert editor.post(second, sent).url == second
    assert api.get_grading(course="alg") == weights | {"t59": 7}


def test_the_page_tells_of_failures_and_sends_again(editor, gradebook, django_capture_on_commit_callbacks):
    def send_again():
        with django_capture_on_commit_callbacks(execute=True):
            editor.post(url("grades"), fields(editor.get(url("grades"))))
        return words(editor.get(url("grades")))

    gradebook.meanwhile = lambda grade: 1 / 0
    assert "1 grade has not reached" in send_again()
    gradebook.meanwhile = lambda grade: None
    assert "not reached" not in send_again() + send_again()
    assert gradebook.take() == [0.75, 0.75]


def test_a_learner_sees_no_figure_of_a_hidden_grade(ann, editor, hide):
    def shown(card):
        return words(render_to_string("mastery_app/_grade.html", {"grade": card}))

    course = Course.objects.get()
    assert shown(grades.own_card(course, ann)).endswith(
        "75% Graded topics mastered 1 of 2 What is still to master a adds 25%"
    )
    hide("a")
    assert shown(grades.own_card(course, ann)) == "Grade Your grade is hidden for now."
    assert "75%" in shown(grades.card_of(course, Learner.objects.get()))


def test_the_end_of_a_term(editor):
    sent = {"do": "copy", "copy-to": "alg/2", "copy-name": "Autumn", "csrfmiddlewaretoken": "once"}
    assert (
        editor.post(url("term"), sent).url
        == editor.post(url("term"), sent).url
        == url("course_report", "alg/2")
    )
    assert "already has topics" in words(editor.post(url("term"), sent | {"copy-name": "Again"}))
    assert "Autumn" in words(editor.get(url("grades", "alg/2")))
    assert "is archived" in words(editor.post(url("term"), {"do": "archive"}, follow=True))
    editor.post(url("term"), {"do": "reopen"})
    assert not Course.objects.get(key="alg").archived
    sent = {"do": "key", "key-to": "alg/1"}
    assert editor.post(url("term"), sent).url == editor.post(url("term"), sent).url == url("term", "alg/1")


def test_an_instructor_takes_no_key_that_is_not_theirs(editor, settings):
    api.set_course(course="alg-someone-elses")
    settings.MASTERY = {"HOST": f"{__name__}.OwnKeysHost"}
    for key in ("alg-someone-elses", "geo"):
        for verb, name in (("copy", "copy_course"), ("key", "course_key")):
            assert "may not use this key" in words(editor.post(url("term"), {"do": verb, f"{verb}-to": key}))
            assert editor.post(url(f"v1:{name}"), {"to": key}, "application/json").status_code == 403
    assert list(Course.objects.order_by("pk").values_list("key", "family")) == [
        ("alg", ""),
        ("alg-someone-elses", ""),
    ]


def test_a_term_by_rest(ann, caller, gradebook, django_capture_on_commit_callbacks):
    editor, weights = caller("editor"), {"weights": {"a": 4, "b": 1}}
    api.add_instructor(user=editor.user, course="alg", may_change_rules=True)
    answer("a", learner="s1")
    assert editor.ok("put", "grading", weights, course="alg") == weights
    assert editor("put", "grading", {"weights": {"a": "x"}}, course="alg").status_code == 400
    [anns, other] = editor.ok("get", "grades", course="alg")["results"]
    assert other == {"user": None, "learner": "s1", "fraction": 0.8, "hidden": False}
    assert editor.ok("get", "grades", query={"username": "ann"}, course="alg")["results"] == [anns]
    with django_capture_on_commit_callbacks(execute=True):
        editor.ok("post", "send_grades", {"again": True}, course="alg")
    assert sorted(gradebook.take()) == [0, 0.8]
    copy = editor.ok("post", "copy_course", {"to": "alg-2", "name": "Autumn"}, course="alg")
    assert copy == {"key": "alg-2", "name": "Autumn", "family": "alg"}
    assert editor.ok("get", "grading", course="alg-2") == weights
    editor.ok("post", "course_key", {"to": "alg-1"}, course="alg")
    editor.ok("put", "archive", {"archived": True}, course="alg-1")
    assert editor.ok("get", "archive", course="alg-1") == {"archived": True}
