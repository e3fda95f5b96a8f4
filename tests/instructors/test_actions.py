import pytest
from django.test import Client

from mastery_app import api
from mastery_app import progress as stored_progress
from mastery_app.models import Action, Item
from tests.instructors.classes import COURSE, answer, progress, read, url, words

ON = {"course": COURSE, "component": "fractions", "reason": "Seen in class"}


def everything():
    return stored_progress.stored(Item.objects.values("components"))


@pytest.mark.parametrize(
    ("act", "learner", "expected"),
    [
        (lambda: api.grant_mastery(learner="newcomer", **ON), "newcomer", (0, True)),
        (lambda: api.revoke_mastery(learner="master", **ON), "master", (4, False)),
        (lambda: api.restart_component(learner="master", **ON), "master", (0, False)),
        (lambda: api.restart_class(**ON), "slipper", (0, False)),
        (lambda: api.void_item(course=COURSE, item="fractions0", reason="Typo"), "master", (3, True)),
        (
            lambda: api.void_item(course=COURSE, item="fractions0", reason="Typo", keep_earned=False),
            "master",
            (3, False),
        ),
    ],
    ids=["grant", "revoke", "restart", "restart class", "void", "void and take away"],
)
def test_each_action_takes_effect_and_is_undone_exactly(stories, instructor, act, learner, expected):
    before = everything()
    action = act()
    assert (progress(learner).attempts, progress(learner).mastered) == expected
    api.undo_action(course=COURSE, action=action, actor=instructor)
    assert everything() == before
    assert Action.objects.get(pk=action).undone_by == instructor
    with pytest.raises(api.InvalidInputError, match="already been undone"):
        api.undo_action(course=COURSE, action=action)


def test_revoked_mastery_is_earned_again_by_a_later_answer(stories):
    api.revoke_mastery(learner="master", **ON)
    answer("master", "fractions", "1", first=4, days=0)
    assert progress("master").mastered


@pytest.mark.parametrize("act", [api.revoke_mastery, api.restart_component])
def test_an_action_covers_answers_that_a_fast_clock_dated_ahead(stories, act):
    answer("newcomer", "fractions", "1111", days=-0.01)
    act(learner="newcomer", **ON)
    assert not progress("newcomer").mastered


@pytest.mark.parametrize("keep_earned", [True, False])
@pytest.mark.parametrize("act", [api.revoke_mastery, api.restart_component])
def test_undoing_after_a_rule_change_leaves_what_the_old_rule_gave(stories, act, keep_earned):
    action = act(learner="master", **ON)
    api.set_rule(course=COURSE, criterion="ncc", threshold=9, keep_earned=keep_earned)
    api.undo_action(course=COURSE, action=action)
    assert progress("master").mastered == keep_earned


def test_a_cohorts_restart_leaves_the_others_alone(stories):
    api.restart_class(cohort="A", **ON)
    assert [progress(name).attempts for name in ("master", "spinner", "slipper", "worker")] == [0, 0, 7, 3]


def test_work_from_before_a_restart_does_not_count_however_late_it_arrives(stories):
    api.restart_class(**ON)
    answer("newcomer", "fractions", "1111", days=2)
    assert progress("newcomer").attempts == 0


@pytest.mark.parametrize(
    ("act", "problem"),
    [
        (lambda: api.grant_mastery(learner="master", **ON), "already mastered"),
        (lambda: api.revoke_mastery(learner="worker", **ON), "no mastery to revoke"),
        (lambda: api.grant_mastery(learner="nobody", **ON), "learner: Not found"),
        (lambda: api.restart_component(user=None, **ON), "Give a user"),
        (lambda: api.restart_class(cohort="Z", **ON), "no cohort named"),
        (lambda: api.restart_class(**ON | {"reason": " "}), "Give a reason"),
        (lambda: api.restart_class(**ON | {"reason": "x" * 1001}), "at most 1000"),
        (lambda: api.restart_class(**ON | {"component": "nothing"}), "component: Not found"),
        (lambda: api.undo_action(course=None, action=Action.objects.get(kind="rule").pk), "no such action"),
        (lambda: api.undo_action(course=COURSE, action="last"), "no such action"),
    ],
)
def test_a_refused_action_writes_nothing(stories, act, problem):
    before = Action.objects.count(), everything()
    with pytest.raises(api.InvalidInputError, match=problem):
        act()
    assert (Action.objects.count(), everything()) == before


def test_a_form_sent_twice_acts_once_and_says_why(stories, client, instructor):
    address = url("void_item", item="fractions0")
    assert b"required" in client.post(address, {}).content
    assert [client.post(address, {"reason": "Typo"}).status_code for _click in range(2)] == [302, 302]
    assert b"already voided" in client.post(address, {"reason": "Ambiguous"}).content
    action = Action.objects.get(kind="void")
    assert (action.actor, action.reason) == (instructor, "Typo")
    assert "lost: 2," in words(read(client, url("actions")))


def test_only_the_courses_instructor_acts_and_only_from_our_form(stories, instructor, make_user, client_for):
    action = api.grant_mastery(learner="worker", **ON)
    api.add_instructor(user=(other := make_user()), course="other")
    unasked = Client(enforce_csrf_checks=True)
    unasked.force_login(instructor)
    for client in (client_for(other), unasked):
        for address in (
            url("learner_action", learner="master", component="fractions", kind="revoke"),
            url("restart_class", component="fractions"),
            url("void_item", item="fractions0"),
            url("undo_action", action=action),
        ):
            assert client.post(address, {"reason": "Why not"}).status_code == 403
    assert client_for(other).post(url("undo_action", "other", action=action)).status_code == 404
    assert progress("worker").mastered
