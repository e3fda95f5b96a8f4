import pytest
from django.core.management import call_command

from mastery_app import api
from mastery_app.models import Action, Component, Course, RuleRevision


def test_the_narrowest_rule_applies(pupil):
    def threshold():
        return pupil.on().rule.threshold

    api.set_rule(criterion="ncc", threshold=2)
    assert threshold() == 2
    pupil.answer(1)
    api.set_rule(course="alg", component="fractions", criterion="ncc", threshold=4)
    api.set_rule(course="alg", criterion="ncc", threshold=3)
    assert (threshold(), pupil.on("new").rule.threshold, api.get_rule(course="other").threshold) == (4, 3, 2)
    api.remove_rule(course="alg", component="fractions")
    assert threshold() == 3
    api.remove_rule(course="alg")
    api.remove_rule()
    assert (threshold(), pupil.on().estimate) == (0.9, pytest.approx(0.3))


def test_a_stricter_rule_keeps_earned_mastery_and_its_date(pupil, other_pupil):
    pupil.answer(*[1] * 7)
    other_pupil.answer(*[1] * 12)
    dates = pupil.on().mastered_at, other_pupil.on().mastered_at
    api.set_rule(course="alg", criterion="ncc", threshold=10)
    pupil.answer(0, minute=-5)  # a late answer replays again
    assert (pupil.on().estimate, pupil.on().mastered, pupil.on().slipped) == (7, True, False)
    assert (pupil.on().mastered_at, other_pupil.on().mastered_at) == dates


def test_mastery_is_taken_away_only_when_asked_and_then_also_where_it_was_kept(pupil, other_pupil):
    pupil.answer(*[1] * 7)
    api.set_rule(course="alg", criterion="ncc", threshold=8)
    other_pupil.answer(*[1] * 8)
    api.set_rule(course="alg", criterion="ncc", threshold=9, keep_earned=False)
    assert (pupil.on().mastered, other_pupil.on().mastered) == (False, False)


def test_changes_are_audited_and_a_repeat_is_not(pupil, make_user):
    pupil.answer(1, 1)
    admin = make_user()
    for _ in range(2):
        api.set_rule(course="alg", criterion="ncc", threshold=2, actor=admin, reason="Too long")
    action = Action.objects.get()
    assert (action.actor, action.reason, action.impacts.get().gained) == (admin, "Too long", 1)
    assert RuleRevision.objects.get().spec["threshold"] == 2


@pytest.mark.parametrize(
    "rule",
    [
        {"criterion": "luck"},
        {"criterion": "ema", "threshold": 1.5},
        {"criterion": "bkt", "params": {"init": 0.4, "learn": 0.5, "slip": 0.35, "guess": 0.4}},
    ],
)
def test_a_bad_rule_writes_nothing(db, rule):
    with pytest.raises(api.InvalidInputError):
        api.set_rule(course="alg", **rule)
    assert not Course.objects.exists()


def test_saving_a_component_loaded_earlier_keeps_the_new_rule(pupil):
    pupil.answer(1)
    loaded = Component.objects.get()
    api.set_rule(course="alg", criterion="ncc")
    loaded.save()
    assert pupil.on().rule.criterion.name == "ncc"


def test_the_nightly_job_gives_a_component_made_in_bulk_its_rule(pupil):
    api.set_rule(course="alg", criterion="ncc", threshold=2)
    Component.objects.bulk_create([Component(course=Course.objects.get(), key="fractions")])
    pupil.answer(1, 1)
    call_command("mastery_nightly", verbosity=0)
    assert pupil.on().mastered
