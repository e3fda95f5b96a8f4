import pytest
from django.db import transaction

from mastery_app import api, signals

pytestmark = pytest.mark.django_db(transaction=True)

NAMES = {
    signals.progress_changed: "progress",
    signals.level_reached: "level",
    signals.mastery_achieved: "mastery",
}


@pytest.fixture
def heard():
    events = []

    def listen(signal, progress, level=None, **kwargs):
        events.append((level or NAMES[signal], progress.attempts, progress.user_id))

    for signal in NAMES:
        signal.connect(listen)
    yield events
    for signal in NAMES:
        signal.disconnect(listen)


def test_each_level_and_mastery_are_announced_once(pupil, heard):
    api.set_rule(course="alg", criterion="ncc", threshold=2, levels={"Bronze": 1, "Gold": 3})
    pupil.answer(1, 1, 0, 1, 1, 1)
    pupil.answer(1, item="q5")  # a retry moves nothing
    assert [event[:2] for event in heard if event[0] != "progress"] == [
        ("Bronze", 1),
        ("mastery", 2),
        ("Gold", 6),
    ]
    assert [attempts for name, attempts, _ in heard if name == "progress"] == [1, 2, 3, 4, 5, 6]
    assert {user for *_, user in heard} == {pupil.user.pk}
    assert pupil.on().level == "Gold"


def test_signals_wait_for_the_commit_and_a_rollback_sends_none(pupil, heard):
    with transaction.atomic():
        pupil.answer(1)
        transaction.set_rollback(True)
    with transaction.atomic():
        pupil.answer(1)
        assert heard == []
    assert heard == [("progress", 1, pupil.user.pk)]


def test_mastery_from_a_regrade_or_a_rule_change_is_announced(pupil, other_pupil, heard):
    pupil.answer(1, 1, 1, 0, 1, 1, 1)
    other_pupil.answer(1, 1)
    pupil.answer(1, key="k3")
    api.set_rule(course="alg", criterion="ncc", threshold=2)
    assert [user for name, _, user in heard if name == "mastery"] == [pupil.user.pk, other_pupil.user.pk]


def test_a_receiver_that_raises_stops_nothing(pupil, caplog):
    def broken(**kwargs):
        raise RuntimeError("The mail server is down")

    signals.progress_changed.connect(broken)
    try:
        assert pupil.answer(1) == "recorded"
    finally:
        signals.progress_changed.disconnect(broken)
    assert "mail server" in caplog.text
