import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from mastery_app import api, progress
from mastery_app.advice import previews
from mastery_app.changes import background, drafts, history, impacts
from mastery_app.changes.drafts import RuleChange
from mastery_app.core.errors import MasteryError
from mastery_app.models import Action, Component, Course, Job, Progress
from mastery_app.progress import log
from mastery_app.rules import backends


def in_a_row(n, component="x"):
    course = Course.objects.get(key="c")
    rule = backends.build_rule({"criterion": "ncc", "threshold": n})
    return [RuleChange(course, course.components.filter(key=component).first(), rule)]


def apply(changes, **how):
    return history.apply(drafts.rules(changes, **how))


def snapshot():
    return progress.stored(Component.objects.all())


def names(ids):
    return {str(row.learner) for row in Progress.objects.filter(learner__in=ids)}


@pytest.fixture
def three_in_a_row(answer):
    api.set_rule(course="c", criterion="ncc", threshold=3)
    for learner, scores in {"one": "10", "two": "0110", "three": "11101", "five": "11111"}.items():
        answer(learner, scores)


def test_a_preview_says_who_would_move_and_writes_nothing(three_in_a_row):
    before = snapshot()
    [lenient], [strict] = (previews.preview(in_a_row(n)).effects for n in (2, 5))
    assert (names(lenient.gained), lenient.unmet, lenient.mastered) == ({"two"}, [], 2)
    assert (strict.gained, names(strict.unmet)) == ([], {"three"})
    point = lenient.point_after
    assert (point["learners"], point["reached"], point["scored"]) == (4, 3, 3)
    assert (point["effort"], point["score"]) == pytest.approx((7 / 3, 5 / 7))
    assert (snapshot(), Action.objects.count()) == (before, 1)


def test_a_preview_leaves_out_those_who_left_and_components_with_their_own_rule(three_in_a_row, answer):
    answer("two", "11", "y")
    api.set_rule(course="c", component="y", criterion="ncc", threshold=9)
    api.enrol(learner="two", course="c", enrolled=False)
    found = previews.preview(in_a_row(1, component=None))
    assert [(effect.component.key, names(effect.gained)) for effect in found.effects] == [("x", {"one"})]


def test_a_preview_stops_at_its_limit_and_says_so(three_in_a_row, answer, monkeypatch):
    answer("two", "11", "y")
    monkeypatch.setattr(log, "MOST_ANSWERS_FOR_A_PAGE", 10)
    found = previews.preview(in_a_row(1, component=None))
    assert (len(found.effects), found.left_out) == (1, 1)


@settings(max_examples=12)
@given(steps=st.lists(st.tuples(st.integers(1, 6), st.booleans(), st.sampled_from(["x", None])), max_size=4))
def test_previews_come_true_and_reverts_restore_every_row(three_in_a_row, masters, steps):
    with transaction.atomic():
        undo = []
        for n, keep, component in steps:
            before, had, effects = snapshot(), masters(), previews.preview(in_a_row(n, component)).effects
            if action := apply(in_a_row(n, component), keep_earned=keep):
                undo.append((action, before))
            for effect in effects:
                had = (had | names(effect.gained)) - (set() if keep else names(effect.unmet))
            assert masters() == had
        for action, before in reversed(undo):
            history.undo(action)
            assert snapshot() == before
        transaction.set_rollback(True)


@pytest.mark.parametrize(("keep", "others"), [(True, {"one", "late"}), (False, set())])
def test_a_revert_takes_what_the_change_gave_and_keeps_what_was_earned_since(
    three_in_a_row, answer, masters, keep, others
):
    answer("idle", "110")
    action = apply(in_a_row(2))
    answer("one", "11", now=True)
    answer("late", "11")  # given before the change, and delivered after it
    answer("idle", "0", now=True)
    earned_at = api.get_progress(learner="one", course="c", component="x").mastered_at
    assert history.preview_undo(action).counts == (0, 2, 2)

    history.undo(action, keep_earned=keep)
    assert masters() == {"three", "five"} | others
    assert api.get_progress(learner="one", course="c", component="x").mastered_at == (
        earned_at if keep else None
    )
    assert impacts.counts_of(action, undoing=True) == (0, 4 - len(others), len(others))


def test_mastery_from_the_change_stays_once_it_is_earned_again(three_in_a_row, answer, masters):
    action = apply(in_a_row(2))
    answer("two", "11", now=True)
    history.undo(action)
    assert masters() == {"two", "three", "five"}


def test_reverting_a_course_rule_takes_nothing_from_a_component_changed_since(three_in_a_row, masters):
    course_wide = apply(in_a_row(5, component=None))
    apply(in_a_row(6))
    history.undo(course_wide)
    assert masters() == {"three", "five"}


def test_rules_are_undone_in_any_order_but_once(three_in_a_row, masters):
    first = apply(in_a_row(1))
    second = apply(in_a_row(5), keep_earned=False)
    history.undo(first)
    assert (api.get_rule(course="c", component="x").threshold, masters()) == (5, {"five"})
    history.undo(second)
    assert (api.get_rule(course="c", component="x").threshold, masters()) == (3, {"three", "five"})
    with pytest.raises(MasteryError, match="already"):
        history.undo(second)


def test_a_large_change_becomes_a_job(
    three_in_a_row, masters, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(background, "MOST_ANSWERS_AT_ONCE", 5)
    with django_capture_on_commit_callbacks(execute=True):
        job = background.apply(drafts.rules(in_a_row(5), keep_earned=False, reason="exam"))
        assert masters() == {"three", "five"}
    assert (job.status, masters()) == (Job.Status.DONE, {"five"})
    assert "lost: 1" in job.message
    with django_capture_on_commit_callbacks(execute=True):
        job = background.undo(Action.objects.get(reason="exam"), actor=None)
    assert (job.status, masters()) == (Job.Status.DONE, {"three", "five"})


def test_a_site_rule_that_touched_no_course_is_still_listed_and_undone(db):
    api.set_rule(criterion="ncc")
    [change] = api.get_history(course=None)
    api.undo_action(course=None, action=change.id)
    assert api.get_rule().criterion.name == "ema"


def test_a_voiding_that_keeps_nothing_reaches_a_component_that_the_item_has_left(answer, masters):
    api.set_rule(course="c", criterion="ncc", threshold=3)
    answer("ann", "111")
    api.set_item(course="c", item="q0", components=["y"])
    assert masters() == {"ann"}
    api.void_item(course="c", item="q0", reason="The answer was given away", keep_earned=False)
    assert masters() == set()
