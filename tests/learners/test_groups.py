"""Groups of topics, as a learner sees them."""

import pytest
from bs4 import BeautifulSoup
from django.urls import reverse

from mastery_app import api, signals
from mastery_app.models import Component, Course
from tests.learners.conftest import text_of


@pytest.fixture
def groups(three_in_a_row, answer):
    for component, parent in {"a": "inner", "b": "inner", "inner": "outer", "secret": "outer"}.items():
        api.set_component(course="alg", component=component, parent=parent)
    answer("a", "111")


def test_a_group_shows_how_many_beneath_it_are_mastered(groups, render, answer, user):
    assert "1 of 3 topics mastered." in render('{% mastery_bar "alg" "outer" %}')
    answer("b", "111")
    assert "inner Mastered 2 of 2 topics mastered." in text_of(render('{% mastery_bars "alg" %}'))
    inner, outer = (api.get_progress(user=user, course="alg", component=key) for key in ("inner", "outer"))
    assert (inner.mastered, inner.mastered_at) == (True, inner.topics[1].mastered_at)
    assert (outer.mastered, outer.fraction, outer.attempts) == (False, 2 / 3, 6)


def test_a_group_is_never_listed_suggested_or_announced_as_a_topic(
    groups, answer, user, django_capture_on_commit_callbacks
):
    heard = []

    def listen(progress, **kwargs):
        heard.append(progress.component)

    signals.progress_changed.connect(listen)
    with django_capture_on_commit_callbacks(execute=True):
        answer("inner", "1")
        answer("b", "1")
    assert heard == ["b"]
    assert [one.component for one in api.get_course_progress(user=user, course="alg")] == ["a", "b", "secret"]
    assert [one.component for one in api.next_up(user=user, course="alg")] == ["b", "secret"]


def test_a_group_does_not_give_a_hidden_topic_away(groups, quiz_host, render, answer):
    before = render('{% mastery_bar "alg" "outer" %}')
    answer("secret", "111")
    assert render('{% mastery_bar "alg" "outer" %}') == before
    assert "1 is hidden for now." in before


def test_a_closed_group_passes_on_what_happened_inside_it(groups, render, user):
    api.restart_component(user=user, course="alg", component="a", reason="New term")
    assert "a: An instructor restarted this topic" in render('{% mastery_bar "alg" "outer" %}')


def test_a_removed_topic_has_no_bar_and_no_page(answer, render, client_for, user):
    answer("a", "1")
    Component.objects.update(removed=True)
    assert "<progress" not in render('{% mastery_bar "alg" "a" %}{% mastery_bars "alg" %}')
    assert client_for(user).get(reverse("mastery_app:my_component", args=["alg", "a"])).status_code == 404


def test_a_large_course_opens_on_demand(groups, client_for, user):
    course, outer = Course.objects.get(), Component.objects.get(key="outer")
    Component.objects.bulk_create(
        Component(course=course, key=f"t{number}", parent=outer, rule_digest=outer.rule_digest)
        for number in range(3000)
    )

    def visit(address):
        html = client_for(user).get(address).content
        assert len(html) < 60_000
        page = BeautifulSoup(html, "html.parser")
        return page, [bar["aria-label"] for bar in page.select(".mastery-bar-grid progress")]

    page, bars = visit(reverse("mastery_app:my_progress"))
    assert (bars, "1 of 3003 topics mastered." in page.text) == (["outer"], True)
    address = page.select_one(".mastery-bar-name a")["href"]
    page, bars = visit(address)
    assert (len(bars), bars[:3]) == (60, ["inner", "secret", "t0"])
    assert visit(address + page.select_one("[rel=next]")["href"])[1][0] == "t58"
    assert visit(page.select_one(".mastery-bar-name a")["href"])[1] == ["a", "b"]
