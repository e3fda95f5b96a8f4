"""The host states its roster once, and the rest follows."""

import pytest
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.urls import reverse

from mastery_app import api, host
from mastery_app.catalog import roster
from mastery_app.models import Course, Learner


class UsersHost(api.Host):
    def roster(self, course):
        return get_user_model().objects.filter(groups__name=course.key)


class ValuesHost(UsersHost):
    def roster(self, course):
        return Group.objects.filter(name=course.key).values("user")


class ListHost(UsersHost):
    def roster(self, course):
        return [user.pk for user in super().roster(course)]


@pytest.fixture
def people(make_user, settings):
    """Ann has started and Bob has not. The guest has answered, but is not on the roster."""
    settings.MASTERY = {"HOST": f"{__name__}.UsersHost"}
    people = {name: make_user(name) for name in ("ann", "bob", "guest", "teacher")}
    Group.objects.create(name="alg").user_set.add(people["ann"], people["bob"])
    for who in ({"user": people["ann"]}, {"user": people["guest"]}, {"learner": "from-a-file"}):
        api.record_answer(**who, course="alg", item="q1", score=1, components=["sums"])
    api.add_instructor(user=people["teacher"], course="alg")
    return people


def enrolled():
    roster.admit(course := Course.objects.get())
    return sorted(map(str, host.get_host().enrolled(course)))


@pytest.mark.parametrize("kind", ["UsersHost", "ValuesHost", "ListHost"])
def test_the_grid_shows_those_who_never_started(people, client_for, settings, kind):
    settings.MASTERY = {"HOST": f"{__name__}.{kind}"}
    page = client_for(people["teacher"]).get(reverse("mastery_app:grid", args=["alg"])).text
    assert [name in page for name in ("ann<", "bob<", "from-a-file", "guest")] == [True, True, True, False]


def test_a_student_is_enrolled_before_we_have_heard_of_them(people, client_for, make_user):
    url = reverse("mastery_app:my_course", args=["alg"])
    assert [client_for(user).get(url).status_code for user in (people["bob"], make_user())] == [200, 404]
    site, course = host.get_host(), Course.objects.get()
    assert [site.is_enrolled(people[name], course) for name in ("ann", "bob", "guest")] == [True, True, False]
    api.enrol(user=people["bob"], course="alg", enrolled=False)
    assert not site.is_enrolled(people["bob"], course)


def test_whoever_leaves_drops_out_and_returns_with_their_answers(people):
    people["ann"].groups.clear()
    assert enrolled() == ["bob", "from-a-file"]
    people["ann"].groups.add(Group.objects.get())
    assert enrolled() == ["ann", "bob", "from-a-file"]
    assert api.get_progress(user=people["ann"], course="alg", component="sums").attempts == 1


def test_the_roster_brings_back_nobody_who_was_erased(people):
    api.erase_learner(user=people["ann"])
    assert enrolled() == ["bob", "from-a-file"]
    assert not Learner.objects.filter(user=people["ann"]).exists()


def test_a_roster_without_newcomers_costs_one_query(people, django_assert_num_queries):
    roster.admit(course := Course.objects.get())
    with django_assert_num_queries(1):
        roster.admit(course)
