"""A site's own Host class decides. The class is the example in docs/integrating.md."""

import pytest
from django.contrib.auth.models import Group
from django.urls import reverse

from mastery_app import api
from tests.support import manual
from tests.support.commands import export, printed


@pytest.fixture
def school(make_user, monkeypatch, settings):
    """Ann and Bob have answered, and Bob has left. The teacher is one only by the host's own groups."""
    manual.provide(monkeypatch, "myapp.host", SchoolHost=manual.load("myapp/host.py").SchoolHost)
    settings.MASTERY = {"HOST": "myapp.host.SchoolHost"}
    people = {
        "ann": make_user("ann", first_name="Learner", last_name="Twelve"),
        "bob": make_user("bob-who-left", is_active=False),
        "teacher": make_user("teacher"),
        "ours": make_user("ours"),
    }
    for name in ("ann", "bob"):
        api.record_answer(user=people[name], course="alg", item="q1", score=1, components=["sums"])
    Group.objects.create(name="studies alg").user_set.add(people["ann"], people["bob"])
    api.add_instructor(user=people["ours"], course="alg")
    people["teacher"].groups.add(Group.objects.create(name="teaches alg"))
    people["ann"].groups.add(Group.objects.create(name="Class 7b"))
    return people


def test_the_host_says_who_teaches_and_whom_the_pages_show(school, client_for):
    url = reverse("mastery_app:grid", kwargs={"course": "alg"})
    assert [client_for(school[name]).get(url).status_code for name in ("ann", "ours")] == [403, 403]
    page = client_for(school["teacher"]).get(url).text
    assert [text in page for text in ("Learner Twelve", "Class 7b", "bob-who-left")] == [True, True, False]


def test_whoever_left_drops_out_of_tables_and_reports(school):
    printed("mastery_nightly")
    progress, curve = export("progress"), export("effort-score")
    assert ([row["learner"] for row in progress], {row["learners"] for row in curve}) == (["ann"], {1})


def test_a_bar_gives_nothing_away_during_a_quiz(school):
    def bar():
        return api.render_bar(user=school["ann"], course="alg", component="sums")

    shown = bar()
    school["ann"].groups.add(Group.objects.create(name="sits a quiz in alg"))
    hidden = bar()
    api.record_answer(user=school["ann"], course="alg", item="q2", score=1, components=["sums"])
    assert shown != hidden == bar()


def test_our_pages_fill_the_hosts_block(school, client_for, settings, tmp_path):
    (tmp_path / "site.html").write_text(
        "<title>{{ title }}</title><main>{% block main %}{% endblock %}</main>"
    )
    settings.TEMPLATES = [{**settings.TEMPLATES[0], "DIRS": [tmp_path]}]
    settings.MASTERY |= {"BASE_TEMPLATE": "site.html", "BASE_BLOCK": "main"}
    page = client_for(school["teacher"]).get(reverse("mastery_app:grid", kwargs={"course": "alg"})).text
    assert "alg" in page.partition("</title>")[0]
    assert "Learner Twelve" in page.partition("<main>")[2].rpartition("</main>")[0]
